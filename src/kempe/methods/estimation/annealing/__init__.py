"""Population annealing: weighted runs that cool the whole graph from infinite temperature."""
