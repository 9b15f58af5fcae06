"""The kernels that `kempe.theory` calls."""
