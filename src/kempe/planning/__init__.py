"""Choosing a plan for a problem, running it, and explaining it."""
