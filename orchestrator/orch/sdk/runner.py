"""Runs each policy on each scenario, through the same loop and store as a sweep."""

import contextlib
import inspect
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from orch.analyse.divergence import DEFAULT_TOLERANCE, require_tolerance
from orch.analyse.margin import DEFAULT_MARGIN, require_margin
from orch.analyse.rules import Ruleset, first_failure
from orch.plan.episodes import MAX_EPISODES, Plan, PlannedTask
from orch.present.terminal import TerminalProgress
from orch.progress import Progress
from orch.run.loop import ask
from orch.run.rollout import Rollout
from orch.run.runner import Runner
from orch.sdk.criteria import SuccessCriteria
from orch.sdk.demo import DemoRobotEnvironment
from orch.sdk.outputs import remove_outputs
from orch.sdk.policies import ScenarioPolicy, named
from orch.sdk.report import SECTION, EvalReport
from orch.sdk.scenarios import as_scenario
from orch.sdk.validation import ActionValidator, Checks, RejectedError, StateValidator
from orch.sdk.world import ScenarioEpisode, ScenarioSim
from orch.store.folders import clear_run
from orch.store.manifest import Json, Manifest, described
from orch.store.reader import MANIFEST, Run
from orch.store.rollouts import stored_episode
from orch.store.schema import StoredEpisode
from orch.store.writer import RunWriter
from orch_common.environments.contract import Action, EnvironmentAdapter, Scenario, state_hash
from orch_common.errors import BadInputError, FaultError, unknown_name
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.values import jsonable, to_json


class EvalRunner:
    """`policies` is a list, or a dict by name. Each scenario runs `repeats` times."""

    def __init__(
        self,
        policies: Iterable[Any] | Mapping[str, Any],
        scenarios: Iterable[Scenario | Mapping[str, Any]],
        success_criteria: SuccessCriteria | None = None,
        ruleset: Ruleset | None = None,
        baseline_policy: str | None = None,
        environment: EnvironmentAdapter | None = None,
        allowed_actions: Iterable[Action] | None = None,
        required_state_keys: Iterable[str] | None = None,
        state_validator: StateValidator | None = None,
        action_validator: ActionValidator | None = None,
        *,
        repeats: int = 1,
        tolerance: float = DEFAULT_TOLERANCE,
        margin: float = DEFAULT_MARGIN,
    ) -> None:
        if ruleset is not None and success_criteria is not None:
            raise BadInputError("Give either a ruleset or success_criteria, not both.")
        labels = policies if isinstance(policies, Mapping) else None
        self.policies = [named(labels[p], p) if labels else named(p) for p in policies]
        self.scenarios = list(map(as_scenario, scenarios))
        _require_names("policy", [policy.name for policy in self.policies])
        _require_names("scenario", [scenario.name for scenario in self.scenarios])
        if ruleset is None:
            ruleset = (success_criteria or SuccessCriteria()).to_ruleset()
        self.ruleset = ruleset if isinstance(ruleset, Ruleset) else Ruleset(ruleset)
        self.baseline_policy = baseline_policy or self.policies[0].name
        self.environment = DemoRobotEnvironment() if environment is None else environment
        self.repeats, self.tolerance = repeats, require_tolerance(tolerance)
        self.margin = require_margin(margin)
        self._checks = Checks(
            jsonable(list(() if allowed_actions is None else allowed_actions)),
            list(required_state_keys or ()),
            state_validator,
            action_validator,
        )
        self._require_runnable()

    def run(self, out: str | Path | None = None, progress: Progress | None = None) -> EvalReport:
        """Steps are stored as they happen: in `out`, or else for as long as the report lives."""
        progress = progress or TerminalProgress()
        folder = Path(tempfile.mkdtemp(prefix="orch-") if out is None else out)
        with contextlib.ExitStack() as cleanup:
            if out is None:
                cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            rejection = self._play_all(folder, progress)
            run = Run(folder)
            weakref.finalize(run, cleanup.pop_all().close)
        report = EvalReport(run, self.tolerance, self.margin)
        if rejection is not None:
            rejection.report = report
            raise rejection
        return report

    def _play_all(self, folder: Path, progress: Progress) -> RejectedError | None:
        sim = ScenarioSim(
            self.environment,
            self.scenarios,
            self._checks,
            self.ruleset.reads_logs,
            self.repeats > 1,
        )
        policies = {each.name: ScenarioPolicy(each, sim.hear_debug) for each in self.policies}
        manifest = self._manifest(policies)
        assert manifest.plan is not None
        order = {name: number for number, name in enumerate(policies)}
        episodes = sorted(
            manifest.plan.episodes(manifest.protocol.seed), key=lambda e: order[e.policy]
        )
        rollouts = Runner(sim, policies, manifest.protocol).run(episodes, in_order=True)
        errors, rejection = [], None
        replaces_a_run = (folder / MANIFEST).exists()
        clear_run(folder, manifest)
        if replaces_a_run:
            remove_outputs(folder)
        with (
            RunWriter(folder, manifest, resume=True) as writer,
            progress.counting("episodes") as advance,
        ):
            for done, rollout in enumerate(rollouts, 1):
                stored = self._judged(rollout, sim.episode)
                writer.add(stored)
                if rollout.error is not None:
                    errors.append(f"{stored.row['episode_id']}: {rollout.error}")
                    if sim.episode.rejection and rejection is None:
                        rejection = RejectedError(errors[-1])
                advance(done, len(episodes))
        if errors:
            progress.say(f"{len(errors):,} of the episodes ended in an error, first {errors[0]}")
        return rejection

    def _judged(self, rollout: Rollout, played: ScenarioEpisode) -> StoredEpisode:
        episode = rollout.episode
        scenario = self.scenarios[episode.task.task_id]
        episode_id = self._episode_id(scenario, episode.init_index, episode.policy)
        results = []
        if rollout.error is None:
            try:
                results = ask(
                    "rule", self.ruleset.evaluate, played.context(episode_id, episode.policy)
                )
            except (FaultError, BadInputError) as error:
                rollout.error = str(error)
        failure = first_failure(results, rollout.num_steps)
        if rollout.finished is not None:
            rollout.finished.verdict = (
                sim_pb2.VERDICT_FAILURE if failure else sim_pb2.VERDICT_SUCCESS
            )
        stored = stored_episode(rollout)
        metadata = {
            "terminal_outcome": played.terminal_outcome if rollout.error is None else "error",
            "rule_results": list(map(vars, results)),
            "scenario_metadata": scenario.metadata,
            "digest": played.digest.to_dict(),
        }
        stored.row |= {"episode_id": episode_id, "metadata_json": to_json(metadata)}
        if failure is not None:
            stored.row["terminal_failure"], stored.row["failure_step"] = failure.name, failure.step
            stored.row["failure_evidence"] = str(failure.reason)
        return stored

    def _episode_id(self, scenario: Scenario, repeat: int, policy: str) -> str:
        return f"{scenario.name}{f'#{repeat}' if self.repeats > 1 else ''}:{policy}"

    def _manifest(self, policies: Mapping[str, ScenarioPolicy]) -> Manifest:
        tasks = [
            PlannedTask(SECTION, number, each.name, "", int(each.max_steps), 0, 0, self.repeats)
            for number, each in enumerate(self.scenarios)
        ]
        return Manifest(
            kind="scenarios",
            plan=Plan(tuple(policies), tuple(tasks)),
            sim=self._described_world(),
            policies={name: described(policy.describe()) for name, policy in policies.items()},
            sections={SECTION: {"baseline_policy": self.baseline_policy}},
        )

    def _described_world(self) -> Json:
        """The rules are part of it, since they decide what a success is."""
        environment = self.environment
        identity = common_pb2.Identity(
            name=str(getattr(environment, "name", None) or type(environment).__name__),
            code=_source_digest(getattr(environment, "step_fn", type(environment))),
            details={f"rule {n}": rule for n, rule in enumerate(self.ruleset.describe(), 1)},
        )
        return described(sim_pb2.SimDescription(identity=identity))

    def _require_runnable(self) -> None:
        names = [policy.name for policy in self.policies]
        if self.baseline_policy not in names:
            raise unknown_name("baseline policy", self.baseline_policy, names)
        methods = (getattr(self.environment, name, None) for name in ("reset", "step"))
        if inspect.isclass(self.environment) or not all(map(callable, methods)):
            raise BadInputError("The environment must be an object with `reset` and `step`.")
        most = MAX_EPISODES // (len(names) * len(self.scenarios))
        if not (isinstance(self.repeats, int) and 1 <= self.repeats <= most):
            raise BadInputError(f"repeats must be 1 to {most:,} here, not {self.repeats!r}.")
        if any(":" in name for name in names):
            ids = [self._episode_id(each, 0, name) for each in self.scenarios for name in names]
            _require_names("episode", ids)


def _require_names(kind: str, names: list[str]) -> None:
    if not names:
        raise BadInputError(f"There is nothing to run: give at least one {kind}.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        fix = " Name each: policies={NAME: policy, ...}." if kind == "policy" else ""
        raise BadInputError(
            f"The {kind} name {name!r} is used {count} times, which would mix their results.{fix}"
        )


def _source_digest(code: Any) -> str:
    """Of its own lines only, since the policies often live in the same file."""
    try:
        return state_hash(inspect.getsource(code))[:16]
    except (OSError, TypeError):  # typed at a prompt, or compiled
        return ""
