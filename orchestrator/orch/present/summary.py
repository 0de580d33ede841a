"""The closing table of a sweep."""

from orch.analyse.published import published_rate
from orch.analyse.rates import Score, Summary, Tally
from orch.analyse.timing import TimeSpent
from orch.plan.episodes import TRUE_TEXT
from orch.present.terminal import show, show_table

_MAX_ERRORS_SHOWN = 5


def show_scores(summary: Summary) -> None:
    for score in summary.scores:
        rows = [[task.task_id, task.name, *_cells(task.tally)] for task in score.tasks]
        rows.append(["", "all", *_cells(score.tally)])
        headers = [">task", "instruction", ">success", ">rate", ">95% interval", ""]
        show_table(heading(score), headers, rows, total=True)
        for remark in (*remarks(score.tally), *published_remark(summary, score)):
            show(remark)


def show_ending(summary: Summary, spent: TimeSpent | None) -> None:
    if spent is not None:
        show(
            f"Time: {spent.wall_s:,.0f} s on {spent.workers} worker{'s' * (spent.workers != 1)}; "
            f"physics {spent.physics:.0%}, rendering {spent.rendering:.0%}, "
            f"model {spent.model:.0%}, waiting {spent.waiting:.0%}. {spent.advice}"
        )
    for error, count in list(summary.errors.items())[:_MAX_ERRORS_SHOWN]:
        show(f"Error in {count} episode{'s' * (count != 1)}: {error}")
    show(f"{'Results' if summary.complete else 'Incomplete results'}: {summary.path}")


def heading(score: Score) -> str:
    privileged = " (privileged: it sees object poses)" if score.privileged else ""
    condition = "" if score.condition == TRUE_TEXT else f", {score.condition}"
    return f"{score.policy}{privileged} on {score.suite}{condition}"


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def span(bounds: tuple[float, float]) -> str:
    return f"{100 * bounds[0]:.1f}-{bounds[1]:.1%}"


def remarks(tally: Tally) -> list[str]:
    """What a reader must know before quoting the rate."""
    said = []
    if tally.errors or tally.missing:
        said.append(
            f"Incomplete: {tally.errors} ended in an error and {tally.missing} did not run. "
            f"Counting those either way, the rate is {span(tally.bounds)}."
        )
    if tally.repeats:
        said.append(f"{tally.repeats} repeated another episode exactly, and are not counted again.")
    return said


def published_remark(summary: Summary, score: Score) -> list[str]:
    """How the score stands to other runs of the same policy."""
    manifest, said = summary.manifest, []
    is_sweep = manifest.kind == "sweep"
    if is_sweep and not manifest.policy_description(score.policy).deterministic:
        said.append("Not seed-controlled: the policy does not declare that a seed repeats it.")
    if found := published_rate(manifest, score.policy, score.suite, score.condition):
        rate = percent(found.rate)
        said.append(f"Published for this checkpoint and protocol: {rate} ({found.source}).")
    return said


def _cells(tally: Tally) -> list[str]:
    unscored = ("errors", "missing", "void", "unknown", "repeats")
    others = ", ".join(
        f"{kind}: {getattr(tally, kind)}" for kind in unscored if getattr(tally, kind)
    )
    interval = span(tally.interval) if tally.scored else "-"
    return [f"{tally.successes}/{tally.scored}", percent(tally.rate), interval, others]
