"""The switching sampler: sequential importance sampling that adds one vertex at a time.

It resolves a clash on a new edge by swapping the colors of a Kempe chain.
"""
