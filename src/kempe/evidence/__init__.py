"""Convergence checks and cross-checks for estimated and diagnosed answers.

A method returns a `Claim`, and `acceptance.checked_answer` applies the checks in `conditions/`.
docs/diagnosis.md describes them.
"""
