"""The pilot run of a Markov chain: forecasting its cost, choosing its moves, judging it."""
