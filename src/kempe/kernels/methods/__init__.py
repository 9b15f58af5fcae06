"""Compiled inner loops of the samplers and estimators in `kempe.methods`."""
