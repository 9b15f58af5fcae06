"""Convergence checks and cross-checks for estimated and diagnosed answers.

A method returns a `Claim`, and `acceptance.accept` applies the checks in `conditions/` to it.
docs/diagnosis.md describes them.
"""
