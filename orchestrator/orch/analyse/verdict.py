"""Better, worse, or cannot tell."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from orch.analyse import paired, sequential
from orch.analyse.paired import Interval, PairCounts
from orch.analyse.rates import CONFIDENCE

Verdict = Literal["better", "worse", "cannot tell"]
ALPHA = round(1 - CONFIDENCE, 9)


@dataclass(frozen=True)
class Evidence:
    counts: PairCounts
    # Whether the number of pairs depended on how they came out.
    anytime: bool = False
    # Pairs that are missing or ended in an error. A verdict must hold however they would go.
    open: int = 0

    @property
    def interval(self) -> Interval:
        return (sequential.anytime_interval if self.anytime else paired.paired_interval)(
            self.counts
        )

    @property
    def p_value(self) -> float:
        return self._test(self.counts)

    @property
    def verdict(self) -> Verdict:
        worst, best = self._extremes()
        if worst.difference > 0 and self._test(worst) < ALPHA:
            return "better"
        return "worse" if best.difference < 0 and self._test(best) < ALPHA else "cannot tell"

    @property
    def bounds(self) -> Interval:
        """The difference if every open pair went against the candidate, and if all went for it."""
        worst, best = self._extremes()
        return worst.difference, best.difference

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts
        return {
            "pairs": counts.pairs,
            "base_successes": counts.base_successes,
            "candidate_successes": counts.candidate_successes,
            "counts": vars(counts),
            "difference": counts.difference,
            "interval": self.interval,
            "p_value": self.p_value,
        }

    def _extremes(self) -> tuple[PairCounts, PairCounts]:
        counts = self.counts
        return (
            replace(counts, base_only=counts.base_only + self.open),
            replace(counts, candidate_only=counts.candidate_only + self.open),
        )

    def _test(self, counts: PairCounts) -> float:
        return (sequential.anytime_p_value if self.anytime else paired.mcnemar)(counts)


@dataclass(frozen=True)
class Shortfall:
    """About `pairs` more would reveal a true difference of this size."""

    pairs: int
    difference: float


def shortfall(evidence: Evidence, smallest: float) -> Shortfall:
    """For the observed difference, but for `smallest` at least while that is out of reach."""
    counts, size = evidence.counts, max(abs(evidence.counts.difference), smallest)
    # An anytime-valid test needs about half as many pairs again.
    cost = 1.5 if evidence.anytime else 1.0
    while (needed := round(cost * paired.pairs_needed(counts, size))) <= counts.pairs:
        size /= 2
    return Shortfall(needed - counts.pairs, size)
