"""What a scenario run found. Each part is worked out from the stored run when first asked for."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orch.analyse.divergence import DEFAULT_TOLERANCE, Actions, first_divergence
from orch.analyse.margin import DEFAULT_MARGIN
from orch.sdk import figures
from orch.sdk.episodes import EpisodeResult, read_episodes
from orch.sdk.figures import Entry
from orch.store.reader import Run
from orch.store.writer import copy_run
from orch_common.errors import BadInputError

if TYPE_CHECKING:
    from orch.analyse.leaderboard import Leaderboard

# Both the suite's name and the manifest's section.
SECTION = "scenarios"
KEYS = (
    *("metadata", "baseline_policy", "policy_summary", "regressions", "improvements"),
    *("failure_cases", "grouped_metrics", "action_divergences", "failure_counts"),
    *("outcome_counts", "metric_summary", "highlights", "comparisons", "errors"),
)

Match = tuple[EpisodeResult, EpisodeResult]


class EvalReport:
    def __init__(
        self, run: Run, tolerance: float = DEFAULT_TOLERANCE, margin: float = DEFAULT_MARGIN
    ) -> None:
        self.run, self.tolerance, self.margin = run, tolerance, margin
        self._groups = run.groups()
        self.baseline_policy: str = run.manifest.sections[SECTION]["baseline_policy"]
        self.episodes = read_episodes(run)

    @cached_property
    def metadata(self) -> Entry:
        manifest = self.run.manifest
        assert manifest.plan is not None
        return {
            "sdk_name": "orch",
            "sdk_version": manifest.orch_version,
            "generated_at_utc": manifest.created.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "baseline_policy": self.baseline_policy,
            "policy_versions": list(manifest.plan.policies),
            "scenario_count": len(manifest.plan.tasks),
            "episode_count": len(self.episodes),
            "environment_name": manifest.sim_description().identity.name,
        }

    @cached_property
    def policy_summary(self) -> dict[str, Entry]:
        return figures.by_policy(self.episodes, figures.summary)

    @cached_property
    def grouped_metrics(self) -> dict[str, Entry]:
        return figures.grouped_summaries(self.episodes)

    @cached_property
    def failure_counts(self) -> dict[str, dict[str, int]]:
        return figures.by_policy(self.episodes, figures.failure_counts)

    @cached_property
    def outcome_counts(self) -> dict[str, dict[str, int]]:
        return figures.by_policy(self.episodes, figures.outcome_counts)

    @cached_property
    def metric_summary(self) -> dict[str, dict[str, Entry]]:
        return figures.by_policy(self.episodes, figures.metric_summary)

    @cached_property
    def regressions(self) -> list[Entry]:
        return [figures.regression(a, b) for a, b in self.matches if a.success and not b.success]

    @cached_property
    def improvements(self) -> list[Entry]:
        return [figures.improvement(a, b) for a, b in self.matches if b.success and not a.success]

    @property
    def failed(self) -> list[EpisodeResult]:
        return [episode for episode in self.episodes if episode.success is False]

    @cached_property
    def failure_cases(self) -> list[Entry]:
        return [
            {key: list(part) if isinstance(part, Iterator) else part for key, part in case.items()}
            for case in map(figures.failure_case, self.failed)
        ]

    @cached_property
    def action_divergences(self) -> list[Entry]:
        return list(self._divergences())

    @property
    def first_divergences(self) -> list[Entry]:
        return list(itertools.islice(self._divergences(), 10))

    @cached_property
    def highlights(self) -> list[str]:
        from orch.sdk.markdown import highlights

        return list(highlights(self))

    @property
    def errors(self) -> list[Entry]:
        keys = ("episode_id", "scenario_name", "policy_version", "steps", "error")
        return [
            {key: getattr(e, key) for key in keys} for e in self.episodes if e.error is not None
        ]

    @property
    def complete(self) -> bool:
        return not self.errors

    @cached_property
    def leaderboard(self) -> "Leaderboard":
        """Its `comparisons` hold each policy's statistics and gate against the baseline."""
        from orch.analyse.leaderboard import Leaderboard, policies_of
        from orch.analyse.pairing import Side

        run = self._own_run()
        sides = [Side(run, policy, policy) for policy in policies_of(run)]
        board = Leaderboard(sides, self.tolerance)
        for comparison in board.comparisons:
            _ = comparison.pairing  # read now, while the folder is known to hold this run
        return board

    @cached_property
    def comparisons(self) -> list[Entry]:
        return [each.headline_dict() for each in self.leaderboard.comparisons]

    @property
    def passed(self) -> bool:
        """No error, and every policy passes the gate against the baseline."""
        gates = (each.gate(self.margin) for each in self.leaderboard.comparisons)
        return self.complete and all(gate.passed for gate in gates)

    @cached_property
    def matches(self) -> list[Match]:
        """Each candidate's episodes with the baseline's, where neither ended in an error."""
        ended = [episode for episode in self.episodes if episode.error is None]
        bases = {
            (e.scenario_name, e.repeat): e
            for e in ended
            if e.policy_version == self.baseline_policy
        }
        found = ((bases.get((each.scenario_name, each.repeat)), each) for each in ended)
        return [(base, each) for base, each in found if base is not None and base is not each]

    def without_episodes(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in KEYS}

    def to_dict(self) -> dict[str, Any]:
        """With every step, all in memory at once."""
        return self.without_episodes() | {"episodes": [each.to_dict() for each in self.episodes]}

    def to_markdown(self) -> str:
        from orch.sdk.markdown import markdown

        return markdown(self)

    def save(self, output_dir: str | Path) -> None:
        """The four output files, beside the run itself. An earlier run's are replaced."""
        from orch.sdk.outputs import write_outputs

        folder, run = Path(output_dir), self._own_run()
        if folder.resolve() != run.path.resolve():
            copy_run(run, folder)
        write_outputs(self, folder)

    def _own_run(self) -> Run:
        if self.run.groups() != self._groups:
            raise BadInputError(
                f"A later run in {self.run.path} has replaced this one. Give each its own folder."
            )
        return self.run

    def _divergences(self) -> Iterator[Entry]:
        if not self.matches:
            return
        actions = Actions(self._own_run())
        for match in self.matches:
            base, candidate = (actions.of(each.episode_id) for each in match)
            found = first_divergence(base, candidate, self.tolerance)
            if found is not None:
                yield figures.divergence(*match, found.step)
