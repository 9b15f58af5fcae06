"""Diagnose a Markov chain's convergence, and estimate its relaxation time, by a pilot run.

Chains run from overdispersed starts in stages of growing length. Each stage traces the vertices
that were slowest in the previous one. The pilot ends when a stage has lasted many of their
autocorrelation times.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kempe.chains.dynamics import NO_VERTICES, Dynamics
from kempe.errors import TooExpensiveError
from kempe.evidence.claims import Basis, Claim
from kempe.evidence.pilot.forecast import BURN_IN, ROWS_AT_ONCE, chain_count, rounds_per_row
from kempe.evidence.pilot.observer import NO_PAIRS
from kempe.evidence.pilot.stages import (
    SNAPSHOTS,
    PilotStage,
    Watch,
    run_stage,
    watch_list,
    whole_snapshots,
)
from kempe.evidence.starts import unlike_starts
from kempe.evidence.thresholds import TIMES_IN_A_STAGE
from kempe.evidence.turn import Turn
from kempe.structure.first_coloring import valid_coloring
from kempe.typing import Array

T = TypeVar("T")

# A pilot does not give up on a rough estimate before it has spent this share of its limit.
_EARLY = 1 / 25
# A rough estimate can be too high by this factor.
_DOUBT = 3
# A vertex whose autocorrelation time is this many rounds gets more moves.
_SLOW = 8.0


@dataclass(frozen=True)
class Diagnosis:
    """The result of a Markov chain's pilot run: its relaxation time, and how long samples need.

    Each sample takes `rounds` rounds of `dynamics` from one of `starts`, the pilot's final states,
    and costs `row_work` estimated nanoseconds. `relaxation` is in rounds.
    """

    dynamics: Dynamics
    starts: Array
    relaxation: float
    rounds: int
    row_work: float
    # The last stage, and the rounds of all stages.
    stage: PilotStage
    pilot_rounds: int

    @property
    def clause(self) -> str:
        """The findings in words, for a guarantee's reason."""
        return (
            f"{len(self.starts)} test chains from different starts forgot them in about "
            f"{self.relaxation:,.1f} rounds, so each sample ran for {self.rounds:,}"
        )

    def claim(
        self,
        answer: T,
        basis: Basis = Basis.CHAIN_STATES,
        log_z: tuple[float, float] | None = None,
    ) -> Claim[T]:
        """Wrap an `answer` from this chain with the pilot's observations, for the final checks.

        `log_z` is the answer's interval for ln Z, if it has one.
        """
        chain = self.dynamics, self.pilot_rounds, self.stage.hub_colors, self.stage.stratum_counts
        return Claim(answer, basis, self.stage.rows, log_z, *chain)


def diagnose(
    dynamics: Dynamics, turn: Turn, size: int, eps: float, starts: Array | None = None
) -> Diagnosis:
    """Measure a chain's relaxation time by a pilot run, and choose the rounds for each sample.

    Samples aim at a total variation error of `eps`. The pilot runs from `starts`, or else from
    overdispersed ones, and may add moves to `dynamics`. It raises TooExpensiveError once it and
    `size` samples cannot fit within the turn's limit.
    """
    problem, runtime = dynamics.problem, turn.runtime
    runtime.begin("measuring the chain")
    if starts is None:
        starts = _valid_starts(dynamics, turn)
    chains = dynamics.start(starts, len(starts), turn.key(), runtime)
    watch, rounds, elapsed = Watch(NO_VERTICES, NO_PAIRS), BURN_IN, 0
    finding, round_work = "its convergence checks would not fit in the budget", 0.0
    frozen, slow_pairs, least_rounds = np.arange(problem.n), NO_PAIRS, 0.0
    while True:
        turn.afford(round_work * rounds, finding)
        stage = run_stage(dynamics, chains, rounds, watch, runtime)
        rounds, round_work = stage.rounds, stage.round_work * chains.chains
        turn.spend(round_work * rounds)
        elapsed += rounds
        # A pair that was ever slow stays traced, though for a while it may agree in every chain.
        times = stage.times[np.searchsorted(watched := watch.vertices, watch.pairs[0])]
        slow_pairs = np.unique(np.hstack([slow_pairs, watch.pairs[:, times > _SLOW]]), axis=1)
        watch = watch_list(problem, stage, slow_pairs, turn.rng)
        if not watched.size:
            rounds = SNAPSHOTS if chains.chains > 8 else 2 * BURN_IN
            rounds = whole_snapshots(max(rounds, TIMES_IN_A_STAGE * dynamics.least_relaxation))
            continue
        relaxation = max(dynamics.least_relaxation, stage.relaxation)
        length = rounds_per_row(problem.n, relaxation, eps)
        enough = max(TIMES_IN_A_STAGE * relaxation, least_rounds)
        # Chains that were slowly gathering in one phase look fast once they have, whatever the
        # moves. So the next stage must be long enough for some to leave it again.
        least_rounds = TIMES_IN_A_STAGE / 4 * relaxation * (relaxation < 2 * rounds)
        each = dynamics.row_round_work(stage.round_work, chains, min(size, ROWS_AT_ONCE))
        is_short = rounds < enough
        needed = is_short * enough * round_work + size * length * each
        # Where a quota gives one color most vertices, each stage sees others keep it by chance.
        frozen = np.intersect1d(frozen, stage.frozen) if problem.has_rules else stage.frozen
        unexplained = stage.overlooked or not np.isin(frozen, dynamics.hubs).all()
        if not (is_short or unexplained) and needed <= turn.left:
            ends = stage.rows[-chains.chains :]
            return Diagnosis(dynamics, ends, relaxation, length, length * each, stage, elapsed)
        slowest = f"vertex {problem.graph.nodes[int(watched[stage.times.argmax()])]!r}"
        slowest = slowest if 2 * stage.times.max() > relaxation else "its chain"
        finding = f"{slowest} remembers its past for {relaxation:,.0f} rounds or more"
        if _add_moves(dynamics, watched, stage):
            # The new moves may well make the chain faster, so the estimate no longer counts.
            rounds = min(rounds, whole_snapshots(max(rounds / 2, SNAPSHOTS)))
        else:
            rounds = whole_snapshots(np.clip(1.25 * enough, 1.5 * rounds, 4 * rounds))
            # An estimate from a stage that was too short is rough, and may only show the starts.
            if not is_short or turn.spent > _EARLY * turn.limit:
                turn.afford(needed / (_DOUBT if is_short else 1), finding)
        if rounds < enough:
            turn.afford_risk(round_work * rounds, finding)


def _valid_starts(dynamics: Dynamics, turn: Turn) -> Array:
    """Overdispersed valid colorings, one to start each of the pilot's chains.

    Raise TooExpensiveError if one cannot be made to keep the rules.
    """
    limit, runtime = turn.left / 2, turn.runtime
    starts = unlike_starts(dynamics.problem, chain_count(dynamics), turn.key(), limit, runtime)
    starts, valid = dynamics.repaired(starts, None, turn.key(), limit / 20, runtime)
    if not valid.any():
        # Its NoColoringError is a better answer than a refusal.
        valid_coloring(dynamics.problem, turn.key(), limit / 20, runtime)
    if not valid.all():
        raise TooExpensiveError(
            f"{(~valid).sum()} of its {len(starts)} starts could not be made to keep the rules"
        )
    return starts


def _add_moves(dynamics: Dynamics, watched: Array, stage: PilotStage) -> bool:
    # A slow hub slows its neighbors too, and they are not the cause.
    stands_out = np.isin(watched, dynamics.hubs) | (stage.times > 4 * np.median(stage.times))
    slow = np.union1d(watched[stands_out & (stage.times > _SLOW)], stage.frozen)
    # Further moves are costly, so a short stage's rough estimate does not justify them.
    gain = min(stage.relaxation, stage.rounds / 4) / _SLOW
    return dynamics.add_moves(slow, (gain - 1) * stage.round_work)
