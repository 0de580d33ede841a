"""RUN/manifest.json: what was planned, under which rules, and exactly what ran."""

from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, Literal, Self

import pydantic
from google.protobuf import json_format
from google.protobuf.message import Message

from orch.plan.episodes import Plan, Protocol
from orch.store.schema import FORMAT_VERSION
from orch_common.identity import identity_changes
from orch_common.v1 import policy_pb2, sim_pb2

Json = dict[str, Any]


class Selection(pydantic.BaseModel, frozen=True):
    """The episodes that an ingest set out to store."""

    size: int
    limit: int | None = None

    def narrows(self, earlier: Self) -> bool:
        """Not by size alone: the user may have deleted files that could not be mended."""
        return self.limit is not None and self.limit < earlier.size


class Manifest(pydantic.BaseModel):
    format_version: int = FORMAT_VERSION
    kind: Literal["sweep", "scenarios", "dataset"] = "sweep"
    orch_version: str = pydantic.Field(default_factory=lambda: metadata.version("vla-orch"))
    created: datetime = pydantic.Field(default_factory=lambda: datetime.now(UTC))
    # A dataset has a selection instead, since its tasks are known only once they are read.
    plan: Plan | None = None
    selection: Selection | None = None
    protocol: Protocol = Protocol()
    # Each server's description, as protobuf JSON.
    sim: Json | None = None
    policies: dict[str, Json] = {}
    # The settings as given, without secrets; None if they held Python objects.
    settings: Json | None = None
    # What a feature, such as speech or a dataset's reader, needs to have stay the same.
    sections: dict[str, Json] = {}
    # Set when a sweep ended before its plan on purpose, by an early-stopping rule.
    stopped_early: Json | None = None

    def sim_description(self) -> sim_pb2.SimDescription:
        return json_format.ParseDict(self.sim or {}, sim_pb2.SimDescription(), True)

    def policy_description(self, label: str) -> policy_pb2.PolicyDescription:
        described = self.policies.get(label, {})
        return json_format.ParseDict(described, policy_pb2.PolicyDescription(), True)

    def obstacles_to_resuming(self, new: Self) -> Iterator[str]:
        """Each way in which `new` would mix other results into this run. A plan may only grow."""
        if self.kind != new.kind:
            yield f"it holds a {self.kind} run, not a {new.kind} run"
            return
        yield from self.rule_changes(new)
        for label in self.policies.keys() & new.policies.keys():
            before, after = self.policy_description(label), new.policy_description(label)
            for change in identity_changes(before.identity, after.identity):
                yield f"policy {label}: {change}"
        for name in self.sections.keys() | new.sections.keys():
            yield from _changes(name, self.sections.get(name, {}), new.sections.get(name, {}))
        if self.plan and new.plan:
            yield from _losses(self.plan, new.plan)
        if self.selection and new.selection and new.selection.narrows(self.selection):
            yield f"it is of {self.selection.size:,} episodes, and --limit would leave some out"

    def rule_changes(self, other: Self) -> Iterator[str]:
        """How the simulator, the protocol and the limits of the tasks in common differ."""
        before, after = self.sim_description().identity, other.sim_description().identity
        yield from (f"simulator: {change}" for change in identity_changes(before, after))
        yield from _changes("protocol", vars(self.protocol), vars(other.protocol))
        ours, theirs = _task_rules(self.plan), _task_rules(other.plan)
        changes = (
            change
            for task in ours
            if task in theirs
            for change in _changes(task[0], ours[task], theirs[task])
        )
        yield from dict.fromkeys(changes)


def described(description: Message) -> Json:
    fields = json_format.MessageToDict(description, preserving_proto_field_name=True)
    if isinstance(description, sim_pb2.SimDescription):
        fields.pop("suites", None)  # the plan holds the tasks that matter
    return fields


def _task_rules(plan: Plan | None) -> dict[tuple[str, int], Json]:
    rules = ("name", "instruction", "max_steps", "settle_steps")
    return {
        (task.suite, task.task_id): {rule: getattr(task, rule) for rule in rules}
        for task in (plan.tasks if plan else ())
    }


def _changes(subject: str, before: Json, after: Json) -> Iterator[str]:
    for key in {**before, **after}:
        if before.get(key) != after.get(key):
            yield f"{subject}: {key} was {before.get(key)!r:.200}, is now {after.get(key)!r:.200}"


def _losses(before: Plan, after: Plan) -> Iterator[str]:
    for kind in ("policies", "conditions"):
        old, new = getattr(before, kind), getattr(after, kind)
        if set(old) != set(new):
            yield f"the {kind} were {', '.join(old)}, and are now {', '.join(new)}"
    planned = {(task.suite, task.task_id): task.init_indices for task in after.tasks}
    for task in before.tasks:
        old, new = task.init_indices, planned.get((task.suite, task.task_id), range(0))
        if old[0] not in new or old[-1] not in new:
            yield (
                f"it holds episodes {old[0]} to {old[-1]} of {task.suite} task {task.task_id}, "
                "which are not all in the new plan"
            )
            return
