"""Compiled loops that parse large text files of edges."""
