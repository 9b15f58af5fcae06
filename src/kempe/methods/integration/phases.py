"""Whether the phase that cooling reached is the only one.

Cooling and heating can both keep to one phase, and agree, while another holds most of the weight.
So colorings grown in unlike ways must come to behave like the cooled ones, at every vertex. Any
second phase counts against the problem, lighter or heavier.
"""

from typing import NamedTuple

import numpy as np

from kempe.chains.growth import grown_starts
from kempe.chains.layout import Layout
from kempe.chains.sites import Glauber, potts_lane_count
from kempe.errors import BudgetError
from kempe.kernels.methods.integration import add_clashing
from kempe.kernels.rng import subkey
from kempe.methods.integration.passes import SWEEPS, chain_count, round_work
from kempe.model.problem import Problem
from kempe.runtime import Runtime
from kempe.structure.ordering import ordering_sites
from kempe.typing import Array

# Neighbors that pull harder than this in all can hold a vertex still in every chain alike.
_STRONGEST_PULL = 4.0
# The rounds of each look at the chains. The first only lets them settle.
_LOOKS = (16, 16, 16, 32, 32, 64, 64, 128, 256)
# A chain is unlike the others at a vertex while one of its frequencies is further off than this.
_UNLIKE = 0.15
_CLASS_BITS = 3
_USUAL_ROUNDS = sum(_LOOKS[:6])
# Many chains search if that takes at most this share of the work.
_FEW_CHAINS, _MANY_CHAINS, _SHARE = 16, 64, 0.1


class Search(NamedTuple):
    """A search for another phase, and the work that it usually takes."""

    chains: int
    most_rounds: float
    work: float


def plan_search(problem: Problem, limit: float) -> Search:
    """The search that suits a count with this much work in all."""
    many = _USUAL_ROUNDS * round_work(problem, _MANY_CHAINS, metropolis=False) <= _SHARE * limit
    # Spare lanes would take no cluster steps, and so look like another phase.
    spare = potts_lane_count(problem.n, problem.q, _FEW_CHAINS, False) > _FEW_CHAINS
    outnumbered = chain_count(problem.n) > _FEW_CHAINS / 2
    chains = _MANY_CHAINS if many or spare or outnumbered else _FEW_CHAINS
    work = round_work(problem, chains, metropolis=False)
    most_rounds = max(2 * _USUAL_ROUNDS, 2 * _SHARE * limit / work)
    return Search(chains, most_rounds, _USUAL_ROUNDS * work)


def refuse_frozen_vertices(problem: Problem) -> None:
    """Raise BudgetError if the problem may order around a vertex that sweeps would not move."""
    graph, choices = problem.graph, problem.list_sizes.astype(float)
    if problem.has_weights:
        logs = problem.log_weights_of()
        choices = np.exp(np.logaddexp.reduce(logs, axis=1) - logs.max(axis=1))
    # A vertex with one color only shifts its neighbors' weights.
    choices = np.where(problem.list_sizes > 1, choices.clip(2), np.nan)
    clash = np.exp(-problem.clash_costs)
    ties = (1 - clash) / (np.minimum(choices[graph.tails], choices[graph.indices]) - 1 + clash)
    pulls = np.bincount(graph.tails, np.nan_to_num(ties), graph.n)
    if pulls.max() > _STRONGEST_PULL and ordering_sites(problem).size:
        raise BudgetError(
            f"the neighbors of vertex {graph.nodes[int(pulls.argmax())]!r} can freeze it, "
            "so cooling might miss a phase"
        )


def find_other_phase(
    problem: Problem, layout: Layout, cold: Array, search: Search, key: np.uint64, runtime: Runtime
) -> int | None:
    """A vertex at which one of the chains stays unlike the rest, or None.

    The first chains start from the `cold` colorings, and all run at the layout's beta = 1.
    """
    grown = grown_starts(layout, 1.0, search.chains - len(cold), subkey(key, 0))
    chains = Glauber(layout, np.vstack([cold, grown]), search.chains, subkey(key, 1))
    chains.beta = 1.0
    classes = problem.color_classes
    bits = range(min(int(classes.max()).bit_length(), _CLASS_BITS))
    kinds = [(classes >> bit & 1).astype(np.uint8) for bit in bits]
    _frequencies(chains, [], _LOOKS[0], runtime)
    signs = None
    for rounds in _LOOKS[1 : np.searchsorted(np.cumsum(_LOOKS), search.most_rounds, "right")]:
        now = np.array([_signs(each) for each in _frequencies(chains, kinds, rounds, runtime)])
        # Chance puts a chain off at some vertex in every look, but not at the same one.
        signs = now if signs is None else signs * (signs == now)
        if not signs.any():
            return None
    assert signs is not None
    return int(layout.order[np.abs(signs).sum(axis=(0, 1, 3)).argmax()])


def _frequencies(chains: Glauber, kinds: list[Array], rounds: int, runtime: Runtime) -> list[Array]:
    """How often each vertex changes its color, has a clash, and has each kind of color.

    No renaming that keeps the law changes these. They are laid out as `[unit, row, lane]`.
    """
    layout, shape = chains.layout, (len(chains.state), chains.layout.n, chains.lanes)
    changes, clashes, *having = np.zeros((2 + len(kinds), *shape), np.uint16)
    for _ in range(rounds):
        chains.cluster_step(runtime)
        state = chains.state.reshape(shape)
        for _ in range(SWEEPS):
            before = state.copy()
            chains.advance(layout.n, runtime)
            changes += state != before
        add_clashing(layout.arrays, state, np.empty(chains.lanes, np.uint8), clashes)
        for tally, kind in zip(having, kinds, strict=True):
            tally += kind[state]
    return [changes / np.float32(SWEEPS * rounds)] + [
        tally / np.float32(rounds) for tally in (clashes, *having)
    ]


def _signs(frequencies: Array) -> Array:
    """1 or -1 where a chain's frequency lies well above or below the mean of all, and else 0."""
    off = frequencies - frequencies.mean(axis=(0, 2), keepdims=True)
    return (off > _UNLIKE).view(np.int8) - (off < -_UNLIKE).view(np.int8)
