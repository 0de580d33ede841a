"""Exactly what ran, and under which rules."""

from collections.abc import Iterator

from orch.analyse.labels import VERSION
from orch.present.report.markup import render
from orch.present.report.page import Section
from orch.present.report.sections import Subject
from orch.present.report.text import markdown_table
from orch.store.manifest import Manifest
from orch_common.v1 import common_pb2

Facts = dict[str, object]


def sections(subject: Subject) -> Iterator[Section]:
    manifest = subject.run.manifest
    parts = {"Run": _run(manifest)}
    if manifest.sim:
        parts["Simulator"] = _identity(manifest.sim_description().identity)
    for label in manifest.policies:
        policy = manifest.policy_description(label)
        cameras = ", ".join(camera.name for camera in policy.cameras) or "none"
        sees = {"cameras": cameras, "privileged": "yes" if policy.privileged else "no"}
        parts[f"Policy {label}"] = _identity(policy.identity) | sees
    rows = [[part, *fact] for part, facts in parts.items() for fact in facts.items()]
    yield Section(
        "provenance",
        "Provenance",
        90,
        render("provenance.html", parts=parts),
        markdown_table(["part", "fact", "value"], rows),
        {"labeller_version": VERSION, "manifest": manifest.model_dump(mode="json")},
    )


def _run(manifest: Manifest) -> Facts:
    facts: Facts = {
        "started": f"{manifest.created:%Y-%m-%d %H:%M %Z}",
        "orch": manifest.orch_version,
        "labeller": VERSION,
    }
    if manifest.kind != "dataset":
        facts |= {
            name: value for name, value in vars(manifest.protocol).items() if value is not None
        }
    tasks = manifest.plan.tasks if manifest.plan else ()
    for suite in dict.fromkeys(task.suite for task in tasks):
        limits = sorted({task.max_steps for task in tasks if task.suite == suite})
        facts[f"step limit of {suite}"] = ", ".join(map(str, limits))
    return facts


def _identity(identity: common_pb2.Identity) -> Facts:
    named = {part: getattr(identity, part) for part in ("name", "checkpoint", "code", "lock")}
    facts = named | dict(sorted(identity.details.items()))
    return {name: value for name, value in facts.items() if value}
