"""Exact sums over colorings by variable elimination along a tree decomposition."""
