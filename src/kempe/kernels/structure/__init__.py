"""The kernels that `kempe.structure` calls."""
