"""A whole report as the text of one file."""

from collections.abc import Callable

from orch.analyse.labels import Row
from orch.present.report.page import html_page, markdown_page
from orch.present.report.sections import Subject, all_sections
from orch.present.report.text import csv_table
from orch.present.wording import plural
from orch_common.values import to_json

SCHEMA_VERSION = 1
_EPISODE_COLUMNS = (
    *("episode_id", "policy", "condition", "suite", "task_id", "task_name", "init_index"),
    *("instruction", "status", "success", "success_after_settling", "num_steps", "progress"),
    *("terminal_failure", "failure_step", "failure_evidence", "harness_faults", "events", "error"),
)


def _html(subject: Subject) -> str:
    return html_page(*_titles(subject), all_sections(subject))


def _markdown(subject: Subject) -> str:
    return markdown_page(*_titles(subject), all_sections(subject))


def _json(subject: Subject) -> str:
    sections = {each.name: each.data for each in all_sections(subject) if each.data}
    episodes = [{name: row[name] for name in _EPISODE_COLUMNS} for row in subject.rows]
    return to_json({"schema_version": SCHEMA_VERSION, **sections, "episodes": episodes}) + "\n"


def _csv(subject: Subject) -> str:
    return csv_table(_EPISODE_COLUMNS, map(_csv_row, subject.rows))


FORMATS: dict[str, Callable[[Subject], str]] = {
    "html": _html,
    "markdown": _markdown,
    "json": _json,
    "csv": _csv,
}


def _csv_row(row: Row) -> list[object]:
    flat = row | {
        "harness_faults": " ".join(row["harness_faults"] or ()),
        "events": " ".join(f"{each['kind']}:{each['step']}" for each in row["events"] or ()),
    }
    return [flat[name] for name in _EPISODE_COLUMNS]


def _titles(subject: Subject) -> tuple[str, str]:
    run, scores = subject.run, subject.summary.scores
    policies = _some([score.policy for score in scores], "policies")
    suites = _some([score.suite for score in scores], "suites")
    title = f"{policies} on {suites}" if scores else run.path.absolute().name
    episodes = plural(len(subject.rows), "episode")
    return title, f"{episodes} · {run.manifest.created:%Y-%m-%d} · {run.path.absolute().name}"


def _some(names: list[str], kind: str) -> str:
    distinct = list(dict.fromkeys(map(str, names)))
    return " and ".join(distinct) if len(distinct) <= 2 else f"{len(distinct)} {kind}"
