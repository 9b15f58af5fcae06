"""The switching sampler: weighted runs that add one vertex at a time."""
