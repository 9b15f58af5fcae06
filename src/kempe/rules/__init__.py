"""The rules' keywords, each translated into bounded sums, gaps, edges or merged vertices.

A new kind of rule is one file with a function from a `RuleInputs` to `Sums`, an entry in
`translation.SUM_RULES`, and a keyword in `model.keywords.Model`.
"""

from kempe.rules.translation import refuse_rules, translated

__all__ = ["refuse_rules", "translated"]
