"""The kernels that `kempe.generators` calls."""
