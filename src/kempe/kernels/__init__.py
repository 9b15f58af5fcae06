"""numba code on plain arrays. Kernels check no bounds: callers validate first."""
