"""Markov chains on colorings, their certificates and their diagnostics."""
