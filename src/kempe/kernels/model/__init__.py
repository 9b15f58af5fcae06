"""Compiled loops that build and search a graph's adjacency arrays."""
