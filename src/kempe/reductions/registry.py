"""Every reduction, in the order in which the planner tries them."""

from kempe.reductions import (
    clique,
    components,
    cut_tables,
    cut_vertices,
    fixing,
    forcing,
    hubs,
    modules,
    peeling,
    renaming,
    symmetry,
)

REDUCTIONS = (
    renaming.REDUCTION,
    peeling.REDUCTION,
    fixing.REDUCTION,
    symmetry.REDUCTION,
    components.REDUCTION,
    components.ONE_BY_ONE,
    forcing.REDUCTION,
    cut_vertices.REDUCTION,
    modules.REDUCTION,
    cut_tables.REDUCTION,
    hubs.REDUCTION,
    clique.REDUCTION,
)
