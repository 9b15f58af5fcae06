"""Ways to split a problem, and to combine the counts, samples and marginals of its parts."""
