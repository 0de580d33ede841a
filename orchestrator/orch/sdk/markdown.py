"""A scenario report in words."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from orch.present.comparison import action_text, conclusion, remarks
from orch.present.report.text import markdown_table, markdown_text
from orch.present.wording import (
    Table,
    percent,
    span,
)
from orch.sdk.episodes import EpisodeResult
from orch.sdk.report import EvalReport

# The JSON files hold the rest.
_MAX_ROWS = 200
_MAX_STAGES = 12
_COLUMNS = {
    "failure_count": ">failures",
    "collision_count": ">collisions",
    "stuck_count": ">stuck",
    "unsafe_action_count": ">unsafe",
    "average_steps": ">mean steps",
}
# Shown only where some policy has any.
_OF_NAVIGATION = ("collision_count", "stuck_count", "unsafe_action_count")


def highlights(report: EvalReport) -> Iterator[str]:
    for error in report.errors:
        yield f"{error['episode_id']} ended in an error. {error['error']}"
    for base, new in report.matches:
        if new.success and not base.success:
            yield (
                f"{new.policy_version} improved {new.scenario_name}, where {base.policy_version} "
                f"failed on rule {_failure(base)}."
            )
            yield f"{new.policy_version} outcome trace: {_trace(new)}"
    for base, new in report.matches:
        if base.success and not new.success:
            yield (
                f"{new.policy_version} regressed on {new.scenario_name}, which "
                f"{base.policy_version} passed: it failed on rule {_failure(new)}."
            )
    for episode in report.failed:
        policy, scenario = episode.policy_version, episode.scenario_name
        yield f"{policy} failed {scenario} on rule {_failure(episode)}."
    for each in report.first_divergences:
        yield (
            f"On {each['scenario_name']} at step {each['step']}, {each['baseline_policy']} chose "
            f"{action_text(each['baseline_action'])} and {each['policy_version']} chose "
            f"{action_text(each['candidate_action'])}."
        )


def markdown(report: EvalReport) -> str:
    about = (f"{key}: {_cell(value)}" for key, value in report.metadata.items())
    sections = {"Run Metadata": _bullets(about), "Highlights": _bullets(report.highlights)}
    if report.leaderboard.comparisons:
        sections["Verdicts"] = _bullets(
            " ".join([*remarks(each), *conclusion(each, each.gate(report.margin))])
            for each in report.leaderboard.comparisons
        )
    sections |= {table.title: _table(table) for table in _tables(report)}
    parts = (f"## {title}\n\n{text}" for title, text in sections.items())
    return "\n\n".join(["# Evaluation Report", *parts]) + "\n"


def summary_table(report: EvalReport) -> Table:
    rows = [[policy, each] for policy, each in report.policy_summary.items()]
    return _summaries("Policy Summary", ["policy"], rows)


def regression_table(report: EvalReport) -> Table:
    keys = ["scenario_name", "policy_version", "failure_label", "first_failure_step"]
    return _listed("Regressions", report.regressions, keys)


def _tables(report: EvalReport) -> Iterator[Table]:
    yield summary_table(report)
    if report.errors:
        yield _listed("Errors", report.errors, ["episode_id", "steps", "error"])
    yield Table("Failure Counts", ["policy", "label", ">count"], _flat(report.failure_counts))
    yield Table("Outcome Counts", ["policy", "outcome", ">steps"], _flat(report.outcome_counts))
    metrics = [[*names, *figures.values()] for *names, figures in _flat(report.metric_summary)]
    yield Table("Metric Summary", ["policy", "metric", ">min", ">max", ">avg", ">last"], metrics)
    yield regression_table(report)
    keys = ["scenario_name", "policy_version", "baseline_failure_label"]
    yield _listed("Improvements", report.improvements, keys)
    cases = [
        [each.episode_id, _failure(each), " ".join(r.reason for r in each.failed_rules)]
        for each in report.failed
    ]
    yield Table("Failure Cases", ["episode", "first failure", "reasons"], cases)
    divergences = [
        [
            *(each[key] for key in ("scenario_name", "policy_version", "step")),
            *(action_text(each[f"{side}_action"]) for side in ("baseline", "candidate")),
        ]
        for each in report.first_divergences
    ]
    headers = ["scenario", "policy", ">step", "baseline's action", "its action"]
    yield Table("Action Divergences", headers, divergences)
    yield _summaries("Scenario Groups", ["group", "policy"], _flat(report.grouped_metrics))


def _summaries(title: str, headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    """Each row ends in a summary, which is spread over further columns."""
    keys = [k for k in _COLUMNS if k not in _OF_NAVIGATION or any(row[-1][k] for row in rows)]
    cells = [[*names, _rate(each), *(_cell(each[key]) for key in keys)] for *names, each in rows]
    return Table(title, [*headers, ">success", *(_COLUMNS[key] for key in keys)], cells)


def _rate(summary: Mapping[str, Any]) -> str:
    if "error_count" in summary:
        return f"{span(summary['success_rate_bounds'])} (errors: {summary['error_count']})"
    return percent(summary["success_rate"])


def _trace(episode: EpisodeResult) -> str:
    """Without repeats in a row."""
    stages = (outcome for outcome, _ in itertools.groupby(log.outcome for log in episode.logs))
    shown = list(itertools.islice(stages, _MAX_STAGES + 1))
    return " -> ".join(shown[:_MAX_STAGES] + ["..."] * (len(shown) > _MAX_STAGES))


def _failure(episode: EpisodeResult) -> str:
    step = episode.first_failure_step
    return f"{episode.failure_label} {'at its end' if step is None else f'at step {step}'}"


def _flat(nested: Mapping[str, Mapping[str, Any]]) -> list[list[Any]]:
    return [
        [outer, inner, value] for outer, each in nested.items() for inner, value in each.items()
    ]


def _listed(title: str, entries: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> Table:
    headers = [key.replace("_", " ") for key in keys]
    return Table(title, headers, [[_cell(entry[key]) for key in keys] for entry in entries])


def _cell(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else "-" if value is None else str(value)


def _table(table: Table) -> str:
    rows = [list(map(_cell, row)) for row in table.rows[:_MAX_ROWS]]
    return markdown_table(table.headers, rows) + _rest(len(table.rows)) if rows else "None."


def _bullets(lines: Iterable[str]) -> str:
    listed = list(lines)
    shown = "\n".join(f"- {markdown_text(line)}" for line in listed[:_MAX_ROWS])
    return shown + _rest(len(listed)) if listed else "None."


def _rest(total: int) -> str:
    return f"\n\n{total - _MAX_ROWS:,} more are in the JSON files." if total > _MAX_ROWS else ""
