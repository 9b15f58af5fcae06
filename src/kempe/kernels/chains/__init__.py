"""Compiled Markov chain updates: heat-bath, Metropolis, Kempe, cluster and exchange moves."""
