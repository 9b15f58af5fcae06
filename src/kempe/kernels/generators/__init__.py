"""Compiled loops that build random graphs and the powers of a graph."""
