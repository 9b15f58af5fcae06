"""The kernels that `kempe.io` calls."""
