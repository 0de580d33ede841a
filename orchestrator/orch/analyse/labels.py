"""Fills in the columns that say what happened in an episode, from its stored steps alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orch.analyse.counted import counted_episodes
from orch.analyse.diagnosis import diagnose
from orch.analyse.events import find_events
from orch.analyse.harness import harness_faults
from orch.analyse.signals import STEP_COLUMNS, Conventions, Signals
from orch.analyse.story import MOVED_SHARE, Aim, Story
from orch.progress import Progress
from orch.run.rollout import PIECE_STEPS
from orch.store.manifest import Manifest
from orch.store.reader import Run
from orch.store.schema import StoredEpisode
from orch_common.values import Vector

# Raise it whenever a label could change. Older labels are then worked out again when read.
VERSION = 1
_SKETCH_SAMPLES = 80
_MAX_SKETCH_M = 1000.0

Row = dict[str, Any]


class Labeller:
    def __init__(self, manifest: Manifest) -> None:
        self._kind = manifest.kind
        self._conventions = Conventions.of_sim(manifest.sim_description())
        tasks = manifest.plan.tasks if manifest.plan else ()
        self._max_steps: dict[object, int] = {
            (task.suite, task.task_id): task.max_steps for task in tasks
        }

    def conventions(self, row: Row) -> Conventions:
        return Conventions.of_dataset(row) if self._kind == "dataset" else self._conventions

    def label(self, episode: StoredEpisode) -> None:
        row = episode.row
        # A sweep never has the whole of such an episode in memory, so only its outcome is labelled.
        steps = max(len(episode.steps), row.get("num_steps") or 0)
        if steps > PIECE_STEPS and not row.get("final_objects"):
            episode = StoredEpisode(row | {"num_steps": steps}, pa.table({}))
        story = Story(Signals(episode, self.conventions(row)))
        row["labeller_version"] = VERSION
        row["events"] = [event._asdict() for event in find_events(story)]
        row["harness_faults"] = harness_faults(story)
        row["progress"] = _progress(story)
        row["sketch"] = _sketch(story)
        # A scenario's own rules know best why it failed.
        has_own = self._kind == "scenarios" and row.get("terminal_failure")
        if row["status"] == "failure" and not has_own:
            finding = diagnose(story, self._max_steps.get((row.get("suite"), row.get("task_id"))))
            row["terminal_failure"], row["failure_evidence"] = finding.cause, finding.evidence
            row["failure_step"] = finding.step


def labelled_rows(
    run: Run,
    columns: Sequence[str],
    progress: Progress,
    recompute: bool = False,
    policy: str | None = None,
) -> list[Row]:
    """The episodes that count, with today's labels. Steps are read only to replace older ones."""
    table = counted_episodes(run, [*columns, "episode_id", "labeller_version", "policy"])
    if policy is not None:
        table = table.filter(pc.equal(table["policy"], policy))
    rows: list[Row] = table.select(list(dict.fromkeys(["episode_id", *columns]))).to_pylist()
    if not recompute and run.manifest.kind == "scenarios":
        return rows
    versions = table["labeller_version"].to_pylist()
    stale = {
        row["episode_id"]: row
        for row, version in zip(rows, versions, strict=True)
        if recompute or version != VERSION
    }
    if stale:
        _relabel(run, stale, progress)
    return rows


def _relabel(run: Run, rows: Mapping[str, Row], progress: Progress) -> None:
    labeller = Labeller(run.manifest)
    episodes = (e for e in run.each_episode(None, STEP_COLUMNS) if e.row["episode_id"] in rows)
    with progress.counting("episodes labelled") as advance:
        for done, episode in enumerate(episodes, 1):
            labeller.label(episode)
            row = rows[episode.row["episode_id"]]
            row |= {name: episode.row[name] for name in row}
            advance(done, len(rows))


def _progress(story: Story) -> float | None:
    """The mean over the goals, leaving out those that were met all along."""
    goals = [goal for goal in story.signals.goals if not (goal.met[0] and goal.met[-1])]
    if story.signals.row["status"] == "success":
        return 1.0
    if not goals:
        return None
    partial = {str(aim.goal): _stage(story, aim) for aim in story.aims}
    return sum(1.0 if goal.met[-1] else partial.get(str(goal), 0.0) for goal in goals) / len(goals)


def _stage(story: Story, aim: Aim) -> float:
    if aim.joint is not None and story.scene:
        moved = story.scene.turned(aim.joint).max() > MOVED_SHARE
        return 0.5 if moved else 0.25 * (aim.reached is not None)
    return 0.75 if aim.lifted else 0.5 if aim.holds else 0.25 * (aim.reached is not None)


def _sketch(story: Story) -> Row | None:
    """Enough for a plot: the gripper's opening, and the height of the body that matters most."""
    subject, height = "hand", None
    if (states := story.signals.panda_states) is not None:
        height = states[:, 2] - states[np.isfinite(states[:, 2]).argmax(), 2]
    if (body := _main_body(story)) is not None and story.scene:
        subject, height = story.scene.cast.names[body], story.scene.height(body)
    if height is None:
        return None
    opening = story.signals.opening
    return {
        "subject": subject,
        "opening_mm": None if opening is None else _millimetres(opening),
        "height_mm": _millimetres(height),
    }


def _main_body(story: Story) -> int | None:
    aim = story.focus
    if story.holds and not (aim and aim.holds):
        strays = [h for h in story.holds if all(h.body != each.body for each in story.aims)]
        if strays:
            return strays[0].body
    return aim.body if aim and aim.joint is None else None


def _millimetres(metres: Vector) -> list[int | None]:
    picks = np.linspace(0, len(metres) - 1, min(len(metres), _SKETCH_SAMPLES)).round().astype(int)
    return [round(1e3 * m) if abs(m) < _MAX_SKETCH_M else None for m in metres[picks].tolist()]
