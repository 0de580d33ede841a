"""A scenario report in words."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from orch.present.comparison import Table, action_text, conclusion, remarks
from orch.present.report.text import markdown_table, markdown_text
from orch.present.summary import percent, span
from orch.sdk.episodes import EpisodeResult
from orch.sdk.report import EvalReport

# The JSON files hold the rest.
_MAX_ROWS = 200
_MAX_STAGES = 12
_SUMMARY = (
    "failure_count",
    "collision_count",
    "stuck_count",
    "unsafe_action_count",
    "average_steps",
)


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
            " ".join([*remarks(each), *conclusion(each, each.gate())])
            for each in report.leaderboard.comparisons
        )
    sections |= {table.title: _table(table) for table in _tables(report)}
    parts = (f"## {title}\n\n{text}" for title, text in sections.items())
    return "\n\n".join(["# Evaluation Report", *parts]) + "\n"


def summary_table(report: EvalReport) -> Table:
    rows = [[policy, *_summary_cells(each)] for policy, each in report.policy_summary.items()]
    return Table("Policy Summary", ["policy", *_SUMMARY_HEADERS], rows)


def regression_table(report: EvalReport) -> Table:
    keys = ["scenario_name", "policy_version", "failure_label", "first_failure_step"]
    return _listed("Regressions", report.regressions, keys)


_SUMMARY_HEADERS = [">success", ">failures", ">collisions", ">stuck", ">unsafe", ">mean steps"]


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
    groups = [[*names, *_summary_cells(each)] for *names, each in _flat(report.grouped_metrics)]
    yield Table("Scenario Groups", ["group", "policy", *_SUMMARY_HEADERS], groups)


def _summary_cells(summary: Mapping[str, Any]) -> list[str]:
    rate = percent(summary["success_rate"])
    if "error_count" in summary:
        rate = f"{span(summary['success_rate_bounds'])} (errors: {summary['error_count']})"
    return [rate, *(_cell(summary[key]) for key in _SUMMARY)]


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
