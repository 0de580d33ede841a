"""Ranks policies on the starts that they all share."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from orch.analyse.comparison import Comparison
from orch.analyse.divergence import DEFAULT_TOLERANCE
from orch.analyse.paired import Interval, holm
from orch.analyse.pairing import Side
from orch.analyse.rates import rate_interval
from orch.analyse.verdict import ALPHA
from orch.store.reader import Run
from orch_common.errors import BadInputError


@dataclass(frozen=True)
class Standing:
    # One more than the number of policies that are shown to be better, so ties share a rank.
    rank: int
    name: str
    privileged: bool
    successes: int
    episodes: int
    interval: Interval
    better_than: tuple[str, ...]

    @property
    def rate(self) -> float | None:
        return self.successes / self.episodes if self.episodes else None


@dataclass(frozen=True)
class Leaderboard:
    # The first is the base.
    sides: Sequence[Side]
    tolerance: float = DEFAULT_TOLERANCE

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each of the others against the base."""
        return [Comparison(self.sides[0], side, self.tolerance) for side in self.sides[1:]]

    @cached_property
    def standings(self) -> list[Standing]:
        wins, successes = self._wins(), self._shared_successes()
        found = [
            Standing(
                1 + sum(loser == side.name for _, loser in wins),
                side.name,
                side.privileged,
                sum(outcomes),
                len(outcomes),
                rate_interval(side.run.manifest, sum(outcomes), len(outcomes)),
                tuple(loser for winner, loser in wins if winner == side.name),
            )
            for side, outcomes in zip(self.sides, successes, strict=True)
        ]
        return sorted(found, key=lambda each: (-each.successes, each.rank))

    def to_dict(self) -> dict[str, Any]:
        return {"leaderboard": [vars(each) | {"rate": each.rate} for each in self.standings]}

    def _wins(self) -> list[tuple[str, str]]:
        """(winner, loser) names, by paired tests adjusted for how many there are."""
        others = (Comparison(*sides) for sides in itertools.combinations(self.sides[1:], 2))
        duels = [*self.comparisons, *others]
        adjusted = holm([duel.evidence.p_value for duel in duels])
        return [
            (duel.candidate.name, duel.base.name)
            if duel.verdict == "better"
            else (duel.base.name, duel.candidate.name)
            for duel, p_value in zip(duels, adjusted, strict=True)
            if p_value < ALPHA and duel.verdict != "cannot tell"
        ]

    def _shared_successes(self) -> list[list[bool]]:
        rivals = [dict(each.pairing.judged) for each in self.comparisons]
        shared = [row for row in rivals[0] if all(row in each for each in rivals)]
        return [
            [row.succeeded for row in shared],
            *([each[row].succeeded for row in shared] for each in rivals),
        ]


def policies_of(run: Run) -> list[str]:
    """The baseline first."""
    if run.manifest.plan is None:
        names = run.episodes(["policy"])["policy"].unique().drop_null().to_pylist()
        if not names:
            raise BadInputError(f"The episodes of {run.path} name no policy.")
        return sorted(names)
    baseline = run.manifest.sections.get("scenarios", {}).get("baseline_policy")
    return sorted(run.manifest.plan.policies, key=lambda policy: policy != baseline)
