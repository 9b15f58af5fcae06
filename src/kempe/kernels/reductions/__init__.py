"""Compiled loops that join the colorings of a graph's parts into colorings of the whole."""
