"""Penalty chains, which may violate the rules at an energy cost. Only valid states are recorded."""
