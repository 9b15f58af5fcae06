"""Sampling by Markov chains, for a length that is either proved or diagnosed."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe.chains import certificates, sites
from kempe.chains.irreducibility import is_planar, kempe_proof, may_be_a_map, single_site_proof
from kempe.chains.layout import Layout, layout_of
from kempe.chains.moves import Moves
from kempe.chains.pilot import Pilot
from kempe.chains.sites import Glauber, Kempe, lane_count
from kempe.chains.starts import random_starts
from kempe.errors import BudgetError
from kempe.kernels.rng import subkey
from kempe.methods.base import Job, Method, Offer, Sampler
from kempe.model.problem import LISTS, POTTS, Problem
from kempe.model.renaming import renamed_at_random
from kempe.model.results import Guarantee
from kempe.runtime import Runtime, costs
from kempe.runtime.costs import update_work, visit_work
from kempe.structure.chordal import perfect_order
from kempe.structure.degeneracy import degeneracy_order
from kempe.structure.ordering import cannot_order
from kempe.typing import Array

_MOST_CERTIFIED_SWEEPS = 1000


@dataclass(frozen=True)
class SweepSampler:
    """Each row is its own chain, run for `rounds` heat-bath sweeps and passes of `moves`."""

    layout: Layout
    starts: Array
    moves: Moves
    rounds: int
    # Local Kempe moves reach every coloring only up to the colors' names.
    renames: bool
    row_work: float
    guarantee: Guarantee

    @property
    def uses_gpu(self) -> bool:
        return not self.moves

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        chains_from = self.layout, self.starts, rows, subkey(key, 0)
        if runtime.device == "cuda" and self.uses_gpu:
            from kempe.chains.gpu import GpuGlauber

            on_gpu = GpuGlauber(*chains_from, metropolis=False)
            on_gpu.advance(self.rounds * self.layout.n, runtime)
            return on_gpu.read()
        chains = Glauber(*chains_from)
        self.moves.run(chains, self.rounds, runtime)
        colorings = chains.read()
        return (
            renamed_at_random(colorings, self.layout.q, subkey(key, 1))
            if self.renames
            else colorings
        )


@dataclass(frozen=True)
class KempeSampler:
    """Each row is its own chain, run for `steps` steps of random-scan Kempe dynamics."""

    layout: Layout
    starts: Array
    steps: int
    row_work: float
    guarantee: Guarantee

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        chains = Kempe(self.layout, self.starts, rows, key)
        chains.advance(self.steps, runtime)
        return chains.read()


def _by_certificate(problem: Problem, job: Job) -> Offer[Sampler]:
    if (problem.list_sizes <= problem.hard.graph.degrees).any():
        rivals = "hard edges" if problem.has_soft_edges else "neighbors"
        raise BudgetError(f"the influence certificate needs more colors than {rivals} everywhere")
    layout = layout_of(problem)
    sweep_work = _sweep_work(problem, layout, job.size)
    most = job.limit / (certificates.influence_work(layout) + job.size * sweep_work)
    most = min(most, _MOST_CERTIFIED_SWEEPS)
    certified = certificates.influence_sweeps(layout, problem.list_sizes, job.eps, most)
    if certified is None:
        raise BudgetError(f"the influence certificate does not reach {job.eps:.2g}")
    sweeps, bound = certified
    summary = f"the influence certificate holds after {sweeps} heat-bath sweeps"

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        starts = random_starts(problem.hard, 1, key, limit, runtime)
        guarantee = Guarantee("proved", bound, summary)
        return SweepSampler(layout, starts, Moves(), sweeps, False, sweeps * sweep_work, guarantee)

    setup = costs.CHAIN_SETUP + (sweeps + 10) * certificates.influence_work(layout)
    return Offer(setup + job.size * sweeps * sweep_work, summary, run)


def _sweep_work(problem: Problem, layout: Layout, chains: int) -> float:
    n, degree, q = layout.n, layout.mean_degree, layout.q
    if problem.is_uniform:
        return n * update_work(n, degree, q, lane_count(n, q, chains))
    lanes = sites.potts_lane_count(n, q, chains, False)
    uneven = problem.has_weights or bool(layout.couplings.size)
    return n * costs.potts_update_work(n, degree, q, lanes, False, uneven)


def _colors_for_certificate(problem: Problem) -> int:
    layout = layout_of(problem)
    fails, works = problem.hard.graph.max_degree, 2 * problem.graph.max_degree + 1
    while works - fails > 1:
        q = (fails + works) // 2
        sizes = np.full(problem.n, q)
        if certificates.influence_sweeps(layout, sizes, Job.eps, _MOST_CERTIFIED_SWEEPS):
            works = q
        else:
            fails = q
    return works


def _by_chordal_bound(problem: Problem, job: Job) -> Offer[Sampler]:
    perfect = perfect_order(problem) if problem.interchangeable else None
    if perfect is None or perfect[1].max() >= problem.q:
        raise BudgetError("the Kempe bound needs a chordal graph, equal lists and q ≥ ω")
    steps, bound = certificates.chordal_kempe_steps(perfect[1], problem.q, job.eps)
    row_work = steps * 2 * visit_work(2 * problem.graph.m / problem.n)
    summary = f"the graph is chordal, so {steps:,} steps of Kempe dynamics are enough"

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        starts = random_starts(problem, 1, key, limit, runtime)
        guarantee = Guarantee("proved", bound, summary)
        return KempeSampler(layout_of(problem), starts, steps, row_work, guarantee)

    return Offer(costs.CHAIN_SETUP + job.size * row_work, summary, run)


def _by_diagnosis(everywhere: bool, problem: Problem, job: Job) -> Offer[Sampler]:
    proof = kempe_proof(problem) if everywhere else single_site_proof(problem)
    excursions = everywhere and proof is None and may_be_a_map(problem)
    unproved = (
        f"{'Kempe' if everywhere else 'single-site'} moves are not proved to reach every coloring"
    )
    if excursions:
        proof = "excursions through clashes lead everywhere"
    elif proof is None:
        raise BudgetError(unproved)
    pilot = Pilot(problem, everywhere, excursions)

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        if excursions and not is_planar(problem):
            raise BudgetError(unproved)
        found = pilot.run(job.size, job.eps, key, limit, runtime)
        reason = (
            f"the chain is irreducible ({proof}), and in {len(found.starts)} chains from unlike "
            f"starts the slowest vertex relaxed in {found.relaxation:.3g} sweeps, so each row ran "
            f"{found.rounds:,}{found.moves.describe(problem.n)}"
        )
        renames = problem.interchangeable and single_site_proof(problem) is None
        guarantee = Guarantee("diagnosed", None, reason)
        recipe = found.starts, found.moves, found.rounds, renames
        return SweepSampler(layout_of(problem), *recipe, found.row_work, guarantee)

    work, summary = pilot.forecast(job.size, job.eps), f"irreducible, as {proof}"
    return Offer(work, summary, run, sure=False, is_likely=partial(cannot_order, problem))


def _colors_for_diagnosis(problem: Problem) -> int:
    return degeneracy_order(problem)[1] + 1


_diagnosed = partial(Method, level="diagnosed", evidence="chains", supports=POTTS)

METHODS = (
    _diagnosed("glauber", sample=partial(_by_diagnosis, False)),
    _diagnosed("kempe", sample=partial(_by_diagnosis, True), least_colors=_colors_for_diagnosis),
    Method(
        "glauber",
        "proved",
        _by_certificate,
        least_colors=_colors_for_certificate,
        supports=POTTS,
    ),
    Method("kempe", "proved", _by_chordal_bound, supports=LISTS),
)
