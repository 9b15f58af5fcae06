"""Compiled loops for the papers' objects: state spaces, couplings and recursions on trees."""
