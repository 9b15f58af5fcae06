"""The kernels that `kempe.elimination` calls."""
