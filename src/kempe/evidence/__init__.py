"""The one standard of evidence for statistical answers: those that are estimated or diagnosed.

A method hands in a `Claim`, and `acceptance.accept` holds it to each file of `conditions/`.
docs/diagnosis.md describes them.
"""
