"""Kernels of `kempe.reductions`."""
