"""The grid of tasks and episodes, and the viewer that shows one episode."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from orch.analyse.explanation import cause_of, failures_among, task_title
from orch.analyse.grouping import grouped
from orch.analyse.labels import Row
from orch.plan.episodes import TRUE_TEXT
from orch.present.report.markup import render
from orch.present.report.media import Media
from orch.present.report.page import Section
from orch.present.report.sections import Subject

# A browser copes with this many. Past it, successes are left out first.
MAX_LISTED = 50_000
_NO_VIDEO = "Video is absent"


def sections(subject: Subject) -> Iterator[Section]:
    if subject.media is not None and subject.rows:
        yield Section("episodes", "Episodes", 50, _html(subject, subject.media))


def sample(rows: Sequence[Row], count: int) -> list[str]:
    """Failures of as many causes and tasks as fit, commonest cause first, and one other episode."""
    rows = [row for row in rows if not (row["note"] or "").startswith(_NO_VIDEO)]
    by_cause = grouped(failures_among(rows), lambda row: (row["policy"], cause_of(row)))
    failures = _in_turn([_by_task(each) for each in sorted(by_cause.values(), key=len)[::-1]])
    others = _by_task([row for row in rows if row["status"] != "failure" and row["num_steps"]])
    kept = count - 1 if others and count > len(by_cause) else count
    chosen = [*failures[:kept], *others[: 1 if failures else count]]
    return [row["episode_id"] for row in chosen[:count]]


def _by_task(rows: Sequence[Row]) -> list[Row]:
    return _in_turn(list(grouped(rows, lambda row: (row["suite"], row["task_id"])).values()))


def _in_turn(groups: Sequence[Sequence[Row]]) -> list[Row]:
    turns = sorted((turn, at) for at, group in enumerate(groups) for turn in range(len(group)))
    return [groups[at][turn] for turn, at in turns]


def _html(subject: Subject, media: Media) -> Markup:
    videos = subject.draw_videos(sample(subject.rows, subject.videos))
    urls = {episode_id: media.url(file) for episode_id, file in videos.files.items()}
    ranked = sorted(subject.rows, key=lambda row: row["status"] == "success")
    listed = {row["episode_id"] for row in ranked[:MAX_LISTED]} | urls.keys()
    place = ("policy", "condition", "suite", "task_id")
    tasks = grouped(subject.rows, lambda row: tuple(row[name] for name in place)).values()
    data = {
        "run": shlex.quote(str(subject.run.path)),
        "tasks": [_task(rows, listed, urls) for rows in tasks],
    }
    left_out = len(subject.rows) - len(listed)
    return render("episodes.html", data=data, obstacle=videos.obstacle, left_out=left_out)


def _task(rows: Sequence[Row], listed: set[str], urls: dict[str, str]) -> dict[str, Any]:
    first, name = rows[0], task_title(rows)
    statuses = Counter(row["status"] for row in rows)
    return {
        "policy": first["policy"],
        "condition": "" if first["condition"] == TRUE_TEXT else first["condition"] or "",
        "suite": first["suite"] or "",
        "id": first["task_id"],
        "name": name,
        "successes": statuses["success"],
        "scored": statuses["success"] + statuses["failure"],
        "episodes": [_episode(row, name, urls) for row in rows if row["episode_id"] in listed],
    }


def _episode(row: Row, task_name: str, urls: dict[str, str]) -> dict[str, Any]:
    fields = {
        "id": row["episode_id"],
        "start": row["init_index"],
        "steps": row["num_steps"],
        "status": row["status"],
        "cause": cause_of(row) if row["status"] == "failure" else None,
        "at": row["failure_step"],
        "evidence": row["error"] or row["failure_evidence"],
        "note": row["note"],
        "progress": row["progress"] if row["status"] == "failure" else None,
        "instruction": None if row["instruction"] == task_name else row["instruction"],
        "unsettled": row["success_after_settling"] is False or None,
        "faults": row["harness_faults"] or None,
        "events": [[each["step"], each["kind"], each["subject"]] for each in row["events"] or ()],
        "sketch": row["sketch"],
        "video": urls.get(row["episode_id"]),
    }
    return {name: value for name, value in fields.items() if value is not None}
