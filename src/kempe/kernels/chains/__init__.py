"""The kernels that `kempe.chains` calls."""
