"""Every reduction, in the order in which the planner tries them."""

from kempe.reductions import components, forcing, modules, peeling, symmetry

REDUCTIONS = (
    peeling.REDUCTION,
    symmetry.REDUCTION,
    components.REDUCTION,
    forcing.REDUCTION,
    modules.REDUCTION,
)
