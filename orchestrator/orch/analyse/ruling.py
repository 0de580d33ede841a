"""Applies rules to a stored run, after the fact."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from orch.analyse.causes import Cause
from orch.analyse.events import Kind
from orch.analyse.pairing import Ruling
from orch.analyse.rules import ForbidFailure, RequireMetric, RuleResult, Ruleset, first_failure
from orch.analyse.stored_context import STEP_COLUMNS, StoredContext
from orch.run.loop import ask
from orch.store.reader import Run
from orch_common.errors import BadInputError, unknown_name


class Judged(NamedTuple):
    episode_id: str
    policy: str
    results: list[RuleResult]
    failure: RuleResult | None


@dataclass(frozen=True)
class RuleCheck:
    path: Path
    episodes: list[Judged]
    # Planned episodes that ended in an error or did not run, and so cannot be judged.
    unjudged: int

    @property
    def passed(self) -> bool:
        return bool(self.episodes) and not (self.unjudged or self.failures)

    @property
    def failures(self) -> list[Judged]:
        return [each for each in self.episodes if each.failure]

    @property
    def rulings(self) -> dict[str, Ruling]:
        return {
            episode_id: Ruling("failure", failure.name, failure.step)
            if failure
            else Ruling("success", None, None)
            for episode_id, _, _, failure in self.episodes
        }

    @property
    def counts(self) -> dict[tuple[str, str], Counter[bool]]:
        """How many episodes passed and failed, by policy and rule."""
        counts: dict[tuple[str, str], Counter[bool]] = {}
        for episode in self.episodes:
            outcomes = [(each.name, each.passed) for each in episode.results]
            for name, passed in [*outcomes, ("all rules", not episode.failure)]:
                counts.setdefault((episode.policy, name), Counter())[passed] += 1
        return dict(sorted(counts.items(), key=lambda item: item[0][0]))

    def to_dict(self) -> dict[str, Any]:
        episodes = [
            {
                "episode_id": episode_id,
                "policy": policy,
                "success": not failure,
                "failure_label": failure and failure.name,
                "first_failure_step": failure and failure.step,
                "rule_results": results,
            }
            for episode_id, policy, results, failure in self.episodes
        ]
        summary = {"run": str(self.path), "passed": self.passed, "unjudged": self.unjudged}
        return summary | {"episodes": episodes}


def judge(run: Run, ruleset: Ruleset) -> Iterator[Judged]:
    """Every episode that ran to its end, but for void ones."""
    sim, judged_any = run.manifest.sim_description(), False
    recorded: set[str] = set()
    for episode in run.each_episode(None, STEP_COLUMNS):
        row = episode.row
        if row["status"] not in ("error", "void"):
            stored = StoredContext(episode, sim)
            if (labels := stored.possible_labels()) is not None:
                _require_possible(ruleset, labels)
            context, judged_any = stored.context(), True
            recorded.update(context.digest.metrics)
            results = ask("rule", ruleset.evaluate, context)
            failure = first_failure(results, row["num_steps"])
            yield Judged(row["episode_id"], row["policy"] or "", results, failure)
    for rule in ruleset.rules:
        if judged_any and isinstance(rule, RequireMetric) and rule.metric not in recorded:
            raise unknown_name("metric", rule.metric, recorded)


def _require_possible(ruleset: Ruleset, labels: Collection[str]) -> None:
    """A label that is misspelt, or that nothing could detect, would always pass its rule."""
    for rule in ruleset.rules:
        if isinstance(rule, ForbidFailure) and (label := rule.failure_label) not in labels:
            if label in {*Kind, *Cause}:
                raise BadInputError(f"Seeing {label} takes object poses, which this run lacks.")
            raise unknown_name("failure label", label, map(str, labels))
