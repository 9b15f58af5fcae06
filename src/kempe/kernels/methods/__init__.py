"""The kernels that `kempe.methods` calls."""
