"""Compiled graph algorithms: vertex orders, cliques, decompositions and searches for a coloring."""
