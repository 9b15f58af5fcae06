"""The kernels that `kempe.model` calls."""
