"""Sampling by Markov chains, for a length that is either proved or diagnosed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kempe.chains import certificates
from kempe.chains.dynamics import Dynamics
from kempe.chains.engine import Engine
from kempe.chains.layout import layout_of
from kempe.chains.sites import Kempe, glauber_on
from kempe.chains.starts import random_starts
from kempe.chains.sweep_cost import mean_degree, sweep_work
from kempe.errors import NotApplicableError
from kempe.evidence.claims import Claim
from kempe.evidence.conditions.irreducibility import kempe_proof, single_site_proof
from kempe.evidence.pilot.diagnosis import Diagnosis, diagnose
from kempe.evidence.pilot.forecast import forecast
from kempe.evidence.pilot.moves import GlauberDynamics, dynamics_for
from kempe.evidence.suspects import has_no_suspects
from kempe.evidence.turn import Turn
from kempe.kernels.rng import subkey
from kempe.methods.base import FunctionSampler, Job, Method, Offer, Sampler, StatisticalOffer
from kempe.model.problem import LISTS, POTTS, RULES, Problem
from kempe.model.renaming import renamed_within
from kempe.model.results import Guarantee
from kempe.runtime import Runtime, costs
from kempe.runtime.costs import visit_work
from kempe.structure.chordal import perfect_order
from kempe.structure.degeneracy import degeneracy_order
from kempe.typing import Array

_LARGEST_MAP = 100_000
_MOST_CERTIFIED_SWEEPS = 1000
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class ChainSampler:
    """Draws each sample from its own chain of `dynamics`, `rounds` rounds from one of `starts`."""

    dynamics: Dynamics
    starts: Array
    rounds: int
    row_work: float
    guarantee: Guarantee

    @property
    def uses_gpu(self) -> bool:
        return self.dynamics.uses_gpu

    def draw(self, key: np.uint64, rows: int, runtime: Runtime) -> Array:
        dynamics, rng, drawn = self.dynamics, np.random.default_rng(subkey(key, 0)), []
        # Under rules each chain has its own totals, which can take far more memory than its colors.
        cells = 1 + dynamics.problem.sums.members.size + dynamics.problem.sums.lows.size
        for first in range(0, rows, group := 1 + _CELLS_AT_ONCE // cells):
            count = min(group, rows - first)
            starts = self.starts[rng.permutation(len(self.starts))[:count]]
            chains = dynamics.start(starts, count, subkey(key, 1, first), runtime)
            dynamics.run(chains, self.rounds, runtime)
            drawn.append(chains.read())
        classes, colorings = dynamics.problem.color_classes, np.concatenate(drawn)
        return renamed_within(classes, colorings, rng) if dynamics.needs_renaming else colorings


def sampler_claim(found: Diagnosis, basis: str) -> Claim[Sampler]:
    """Build a sampler with the run length that a pilot `found`, as a claim yet to be checked.

    `basis` is a clause for the guarantee's text, which says why the chain converges.
    """
    recipe = found.dynamics, found.starts, found.rounds, found.row_work
    guarantee = Guarantee("diagnosed", None, f"{basis}; {found.clause}")
    return found.claim(ChainSampler(*recipe, guarantee))


def _rows_after(
    make_chains: Callable[..., Engine], steps: int, key: np.uint64, rows: int, runtime: Runtime
) -> Array:
    """Draw `rows` colorings, each by `steps` steps of one of `make_chains(rows, key)`."""
    chains = make_chains(rows, key)
    chains.advance(steps, runtime)
    return chains.read()


def _by_certificate(problem: Problem, job: Job) -> Offer[Sampler]:
    if (problem.list_sizes <= problem.hard.graph.degrees).any():
        rivals = "hard edges" if problem.has_soft_edges else "neighbors"
        raise NotApplicableError(
            f"the influence certificate needs more colors than {rivals} everywhere"
        )
    layout = layout_of(problem)
    sweep = sweep_work(problem, job.size)
    most = job.limit / (certificates.influence_work(layout) + job.size * sweep)
    most = min(most, _MOST_CERTIFIED_SWEEPS)
    certified = certificates.influence_sweeps(layout, problem.list_sizes, job.eps, most)
    if certified is None:
        raise NotApplicableError(f"the influence certificate does not reach {job.eps:.2g}")
    sweeps, bound = certified
    steps, row_work = sweeps * problem.n, sweeps * sweep
    summary = f"the influence certificate holds after {sweeps} heat-bath sweeps"

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        starts = random_starts(problem.hard, 1, key, limit, runtime)
        draw = partial(_rows_after, partial(glauber_on(runtime.device), layout, starts), steps)
        return FunctionSampler(draw, row_work, Guarantee("proved", bound, summary), uses_gpu=True)

    setup = costs.CHAIN_SETUP + (sweeps + 10) * certificates.influence_work(layout)
    return Offer(setup + job.size * row_work, summary, run)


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
        raise NotApplicableError("the Kempe bound needs a chordal graph, equal lists and q ≥ ω")
    steps, bound = certificates.chordal_kempe_steps(perfect[1], problem.q, job.eps)
    row_work = steps * 2 * visit_work(mean_degree(problem))
    summary = f"the graph is chordal, so {steps:,} steps of Kempe dynamics are enough"

    def run(key: np.uint64, limit: float, runtime: Runtime) -> Sampler:
        starts = random_starts(problem, 1, key, limit, runtime)
        draw = partial(_rows_after, partial(Kempe, layout_of(problem), starts), steps)
        return FunctionSampler(draw, row_work, Guarantee("proved", bound, summary))

    return Offer(costs.CHAIN_SETUP + job.size * row_work, summary, run)


def _by_diagnosis(everywhere: bool, problem: Problem, job: Job) -> StatisticalOffer[Sampler]:
    proof = kempe_proof(problem) if everywhere else single_site_proof(problem)
    unproved = NotApplicableError(
        f"{'Kempe' if everywhere else 'single-site'} moves are not proved to reach every coloring"
    )
    if proof is None and not (everywhere and _may_be_a_map(problem)):
        raise unproved
    make_dynamics = partial(GlauberDynamics, problem, everywhere, with_blocks=proof is None)
    basis = f"it provably reaches every coloring ({proof})"
    if proof is None:
        basis = (
            "no theorem says that it reaches every four-coloring of a map, "
            "so the answer rests on the checks alone"
        )

    def run(turn: Turn) -> Claim[Sampler]:
        if proof is None and not _is_planar(problem):
            raise unproved
        found = diagnose(dynamics := make_dynamics(), turn, job.size, job.eps)
        return sampler_claim(found, f"a Markov chain{dynamics.moves.describe(problem.n)}: {basis}")

    work = forecast(make_dynamics(), job.size, job.eps)
    summary = f"irreducible, as {proof}" if proof else "a map, for which it relies on its checks"
    return StatisticalOffer(work, summary, run, partial(has_no_suspects, problem))


def _by_penalty(problem: Problem, job: Job) -> StatisticalOffer[Sampler]:
    """Under rules, the chain penalizes violations and is sampled only where there are none."""
    from kempe.chains.penalty.passes import misses_per_hit

    free = problem.hard.without_rules
    if not (proof := single_site_proof(free) or kempe_proof(free)):
        raise NotApplicableError(
            "even without the rules, its moves are not proved to reach every coloring"
        )
    basis = (
        f"a Markov chain that can reach every assignment ({proof}), "
        "sampled only when it meets all the rules"
    )

    def run(turn: Turn) -> Claim[Sampler]:
        dynamics = dynamics_for(problem, turn.left / 2)
        return sampler_claim(diagnose(dynamics, turn, job.size, job.eps), basis)

    work = forecast(dynamics_for(problem), job.size, job.eps) * misses_per_hit(problem)
    summary = f"a chain with a penalty, irreducible as {proof}"
    return StatisticalOffer(work, summary, run, partial(has_no_suspects, problem))


def _may_be_a_map(problem: Problem) -> bool:
    """Whether this is uniform 4-coloring of a graph with few enough edges to be planar.

    The problem must have no lists, weights, soft edges or rules, and at most 100,000 vertices.
    """
    sparse = problem.graph.m <= 3 * problem.n - 6 and problem.n <= _LARGEST_MAP
    return sparse and problem.q == 4 and not problem.features


def _is_planar(problem: Problem) -> bool:
    """Whether the graph is planar. On a torus, Kempe classes can be locally indistinguishable."""
    import networkx

    return networkx.is_planar(networkx.Graph(problem.graph.edges.tolist()))


def _colors_for_diagnosis(problem: Problem) -> int:
    return degeneracy_order(problem)[1] + 1


_diagnosed = partial(Method, level="diagnosed", fails_with="chains", supports=POTTS)

METHODS = (
    _diagnosed("glauber", sample=partial(_by_diagnosis, False)),
    _diagnosed("kempe", sample=partial(_by_diagnosis, True), least_colors=_colors_for_diagnosis),
    Method("penalty", "diagnosed", _by_penalty, supports=POTTS | RULES, needs=RULES),
    Method(
        "glauber",
        "proved",
        _by_certificate,
        least_colors=_colors_for_certificate,
        supports=POTTS,
    ),
    Method("kempe", "proved", _by_chordal_bound, supports=LISTS),
)
