"""A comparison as sentences and tables, which the terminal, Markdown and HTML all show."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from orch.analyse.comparison import Comparison, Gate, TaskComparison, failed_side
from orch.analyse.divergence import ENDED
from orch.analyse.leaderboard import Leaderboard
from orch.analyse.measures import Shift
from orch.analyse.pairing import Pair, Side
from orch.analyse.verdict import ALPHA, Evidence
from orch.present.terminal import show, show_table
from orch.present.wording import (
    RATE_HEADERS,
    Table,
    points,
    points_span,
    policy_name,
    rate_cells,
    shown,
)

_TERMINAL_ROWS = 10
_MAX_TASKS = 150
_ACTION_CHARACTERS = 80


def show_comparison(comparison: Comparison, gate: Gate | None = None) -> None:
    for table in tables(comparison, _TERMINAL_ROWS):
        show_table(*table)
    for line in (*remarks(comparison), *conclusion(comparison, gate)):
        show(line)


def conclusion(comparison: Comparison, gate: Gate | None = None) -> list[str]:
    return [figures(comparison), verdict(comparison), *([gate_line(gate)] if gate else [])]


def figures(comparison: Comparison) -> str:
    evidence, counts = comparison.evidence, comparison.evidence.counts
    if not counts.pairs:
        return "No start has a success or failure from both policies."
    test = "anytime-valid" if evidence.anytime else "exact McNemar"
    return (
        f"{_name(comparison.candidate)} succeeded in {counts.candidate_successes:,} of "
        f"{counts.pairs:,} and {_name(comparison.base)} in {counts.base_successes:,}: "
        f"{points(counts.difference)} points (95% interval {points_span(evidence.interval)}). "
        f"Improvements: {counts.candidate_only:,}, regressions: {counts.base_only:,} "
        f"({test} p = {p_value(evidence.p_value)})."
    )


def verdict(comparison: Comparison) -> str:
    base, candidate = comparison.base.name, comparison.candidate.name
    if comparison.verdict != "cannot tell":
        return f"Verdict: {candidate} is {comparison.verdict} than {base}."
    said = f"Verdict: cannot tell whether {candidate} or {base} does better in general."
    if (more := comparison.shortfall) is None or not comparison.complete:
        return said
    return (
        f"{said} About {more.pairs:,} more episodes of each would reveal a difference of "
        f"{100 * more.difference:.3g} points."
    )


def gate_line(gate: Gate) -> str:
    return "Gate passed." if gate.passed else f"Gate failed. {' '.join(gate.reasons)}"


def remarks(comparison: Comparison) -> Iterator[str]:
    """What a reader must know before quoting the verdict."""
    pairing = comparison.pairing
    yield from (f"The runs differ in {difference}." for difference in comparison.differences)
    for reason, starts in pairing.unpaired.items():
        yield f"No pair for {starts:,} of the starts: {reason}."
    if not comparison.complete:
        bounds = points_span(comparison.evidence.bounds)
        yield f"Incomplete. Counting those either way, the difference is {bounds} points."
    if pairing.copies:
        yield f"{pairing.copies:,} pairs repeated another exactly, and are not counted again."
    if pairing.played and not any(pair.base.start_hash for pair in pairing.played):
        yield "Episodes are paired by trial; nothing shows that their starts were equal."
    if comparison.evidence.anytime:
        yield "The sweep could stop early. Success figures allow for that; other measures do not."


def tables(comparison: Comparison, limit: int) -> list[Table]:
    """Lists of episodes are cut to `limit` rows. Empty tables are left out."""
    found = [
        _tasks(comparison),
        _measures(comparison, limit),
        _causes(comparison),
        _flips("Regressions", comparison.regressions, comparison, limit),
        _flips("Improvements", comparison.improvements, comparison, limit),
        _divergences(comparison, limit),
        Table("How the policies differ", ["change"], [[x] for x in comparison.policy_changes]),
    ]
    return [table for table in found if table.rows]


def leaderboard_table(board: Leaderboard) -> Table:
    rows = [
        [
            each.rank,
            policy_name(each.name, each.privileged),
            *rate_cells(each.successes, each.episodes, each.interval),
            ", ".join(each.better_than),
        ]
        for each in board.standings
    ]
    headers = [">rank", "policy", *RATE_HEADERS, "shown to be better than"]
    return Table("Leaderboard, on the starts that all share", headers, rows)


def p_value(value: float) -> str:
    return f"{value:.2g}" if value > 1e-300 else "1e-300"


def task_label(task: TaskComparison) -> str:
    return task.name if task.suite == "scenarios" else f"{task.suite} {task.task_id}: {task.name}"


def action_text(action: Any) -> str:
    rounded = json.loads(json.dumps(action), parse_float=lambda text: float(f"{float(text):.4g}"))
    text = ENDED if action == ENDED else json.dumps(rounded, ensure_ascii=False)
    return text if len(text) <= _ACTION_CHARACTERS else f"{text[: _ACTION_CHARACTERS - 3]}..."


def _name(side: Side) -> str:
    return policy_name(side.name, side.privileged)


def _tasks(comparison: Comparison) -> Table:
    tasks = [] if comparison.deterministic else comparison.tasks
    tasks = [task for task in tasks if task.evidence.counts.pairs]
    title = f"{comparison.candidate.name} against {comparison.base.name}, by task"
    if len(tasks) > _MAX_TASKS:
        title = shown(f"{title}, clearest first", len(tasks), _MAX_TASKS)
        tasks = sorted(tasks, key=lambda task: task.evidence.p_value)[:_MAX_TASKS]
    rows = [
        [
            task_label(task),
            *_cells(task.evidence),
            p_value(task.adjusted_p_value),
            task.verdict if task.verdict != "cannot tell" else "",
        ]
        for task in tasks
    ]
    headers = ["task", ">base", ">candidate", ">points", ">95% interval", ">adjusted p", ""]
    return Table(title, headers, rows)


def _cells(evidence: Evidence) -> list[str]:
    counts = evidence.counts
    return [
        f"{counts.base_successes}/{counts.pairs}",
        f"{counts.candidate_successes}/{counts.pairs}",
        points(counts.difference),
        points_span(evidence.interval),
    ]


def _measures(comparison: Comparison, limit: int) -> Table:
    """Overall, and for single tasks where the shift is clear."""
    by_task = zip(comparison.tasks, comparison.task_shifts, strict=True)
    clear = [
        _shift_cells(shift, task_label(task))
        for task, shifts in (by_task if len(comparison.tasks) > 1 else ())
        for shift in shifts
        if shift.adjusted_p_value < ALPHA
    ]
    rows = [*(_shift_cells(shift, "all") for shift in comparison.shifts), *clear[:limit]]
    numbers = [">pairs", ">base", ">candidate", ">difference", ">95% interval", ">adjusted p"]
    return Table("Measures", ["measure", "task", *numbers], rows)


def _shift_cells(shift: Shift, task: str) -> list[object]:
    return [
        shift.measure,
        task,
        shift.pairs,
        f"{shift.base:.4g}",
        f"{shift.candidate:.4g}",
        f"{shift.difference:+.3g}",
        "{:+.3g} to {:+.3g}".format(*shift.interval) if shift.interval else "-",
        p_value(shift.adjusted_p_value),
    ]


def _causes(comparison: Comparison) -> Table:
    rows = [[name, a, b, f"{b - a:+d}"] for name, (a, b) in comparison.causes.items()]
    return Table("Causes of failure", ["cause", ">base", ">candidate", ">change"], rows)


def _flips(title: str, pairs: list[Pair], comparison: Comparison, limit: int) -> Table:
    rows = []
    for pair in pairs[:limit]:
        failed, divergence = failed_side(pair), comparison.divergence(pair)
        step = "" if failed.failure_step is None else failed.failure_step
        parted = divergence.step if divergence else "never"
        rows.append([failed.episode_id, failed.terminal_failure or "", step, parted])
    headers = ["failed episode", "cause", ">at step", ">actions part at"]
    return Table(shown(title, len(pairs), limit), headers, rows)


def _divergences(comparison: Comparison, limit: int) -> Table:
    """Those of regressions first."""
    pairs = [*comparison.regressions, *comparison.improvements, *comparison.pairing.played]
    parted = ((pair, comparison.divergence(pair)) for pair in dict.fromkeys(pairs))
    rows = (
        [
            pair.candidate.episode_id,
            at.step,
            action_text(at.base_action),
            action_text(at.candidate_action),
        ]
        for pair, at in parted
        if at is not None
    )
    headers = ["episode", ">step", "base", "candidate"]
    return Table("First differing actions", headers, list(itertools.islice(rows, limit)))
