"""The bounding-chain updates of coupling from the past: see docs/perfect-sampling.md."""
