"""The closing table of a sweep."""

from collections.abc import Iterator

from orch.analyse.published import published_rate
from orch.analyse.rates import Score, Summary, Tally
from orch.analyse.timing import TimeSpent
from orch.plan.episodes import TRUE_TEXT
from orch.present.terminal import show, show_table
from orch.present.wording import RATE_HEADERS, Table, percent, plural, policy_name, rate_cells, span

_MAX_ERRORS_SHOWN = 5


def show_scores(summary: Summary) -> None:
    for score in summary.scores:
        show_table(*task_table(score), total=True)
        for remark in remarks(summary, score):
            show(remark)


def show_ending(summary: Summary, spent: TimeSpent | None) -> None:
    if spent is not None:
        show(
            f"Time: {spent.wall_s:,.0f} s on {plural(spent.workers, 'worker')}; "
            f"physics {spent.physics:.0%}, rendering {spent.rendering:.0%}, "
            f"model {spent.model:.0%}, waiting {spent.waiting:.0%}. {spent.advice}"
        )
    for line in error_lines(summary):
        show(line)
    show(f"{'Results' if summary.complete else 'Incomplete results'}: {summary.path}")


def heading(score: Score) -> str:
    condition = "" if score.condition == TRUE_TEXT else f", {score.condition}"
    return f"{policy_name(score.policy, score.privileged, True)} on {score.suite}{condition}"


def remarks(summary: Summary, score: Score) -> Iterator[str]:
    """What a reader must know before quoting the rate."""
    tally, manifest = score.tally, summary.manifest
    if tally.errors or tally.missing:
        yield (
            f"Incomplete: {tally.errors} ended in an error and {tally.missing} did not run. "
            f"Counting those either way, the rate is {span(tally.bounds)}."
        )
    if tally.repeats:
        yield f"{tally.repeats} repeated another episode exactly, and are not counted again."
    for kind, count in (("of unknown outcome", tally.unknown), ("void", tally.void)):
        if count:
            yield f"Not in the rate: {count:,} {kind}."
    if manifest.kind == "sweep" and not manifest.policy_description(score.policy).deterministic:
        yield "Not seed-controlled: the policy does not declare that a seed repeats it."
    if found := published_rate(manifest, score.policy, score.suite, score.condition):
        yield f"Published for this checkpoint and protocol: {percent(found.rate)} ({found.source})."


def error_lines(summary: Summary) -> list[str]:
    commonest = list(summary.errors.items())[:_MAX_ERRORS_SHOWN]
    return [f"Error in {plural(count, 'episode')}: {error}" for error, count in commonest]


def task_table(score: Score) -> Table:
    """The last row is the total. A last column counts what is not in the rate, if anything."""
    rows = [[task.task_id, task.name, *_cells(task.tally)] for task in score.tasks]
    rows.append(["", "all", *_cells(score.tally)])
    headers = [">task", "instruction", *RATE_HEADERS, ""]
    width = len(headers) - (not rows[-1][-1])
    return Table(heading(score), headers[:width], [row[:width] for row in rows])


def _cells(tally: Tally) -> list[str]:
    unscored = ("errors", "missing", "void", "unknown", "repeats")
    others = ", ".join(
        f"{kind}: {getattr(tally, kind)}" for kind in unscored if getattr(tally, kind)
    )
    return [*rate_cells(tally.successes, tally.scored, tally.interval), others]
