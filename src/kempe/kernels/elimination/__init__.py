"""Kernels of variable elimination, which sums out a graph's vertices one at a time.

`scheduling` cuts the work into steps, each of which makes one table. `state_listing` lists each
table's entries (states) and the products (terms) that add up to each. `float_values` and
`modular_values` evaluate those sums, and `sampling` draws colorings from the values.
"""
