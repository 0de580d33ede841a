"""The headline: each success rate with its interval, and what to know before quoting it."""

from collections.abc import Iterator

from orch.analyse.rates import Score, Summary, Tally
from orch.present.explanation import fault_sentence
from orch.present.report.page import Section
from orch.present.report.plots import Range, interval_chart
from orch.present.report.sections import Subject
from orch.present.report.text import markdown_table, markdown_text, render
from orch.present.summary import heading, percent, published_remark, remarks, span

_MAX_CARDS = 4
_MAX_ERRORS = 5


def sections(subject: Subject) -> Iterator[Section]:
    summary, faults = subject.summary, subject.explanation.harness_faults
    alarms = [fault_sentence(fault) for fault in faults if fault.systematic]
    alarms += [
        f"Error in {count:,} of the episodes: {error}"
        for error, count in list(summary.errors.items())[:_MAX_ERRORS]
    ]
    scores = [(score, _remarks(summary, score)) for score in summary.scores]
    ranges = [_range(score) for score in summary.scores if score.tally.scored]
    html = render(
        "results.html",
        alarms=alarms,
        scores=scores,
        heading=heading,
        chart=interval_chart(ranges) if len(scores) > _MAX_CARDS else None,
        only=subject.explanation.breakdowns[0] if len(scores) == 1 and subject.rows else None,
    )
    quoted = [f"> **{markdown_text(alarm)}**" for alarm in alarms]
    markdown = "\n\n".join([*quoted, *(_markdown(*each) for each in scores)])
    yield Section("results", "Results", 10, html, markdown, summary.to_dict())


def _remarks(summary: Summary, score: Score) -> list[str]:
    counts = {"of unknown outcome": score.tally.unknown, "void": score.tally.void}
    unscored = [f"Not in the rate: {count:,} {kind}." for kind, count in counts.items() if count]
    return [*remarks(score.tally), *unscored, *published_remark(summary, score)]


def _range(score: Score) -> Range:
    tally = score.tally
    text = f"{percent(tally.rate)} of {tally.scored:,}"
    return Range(heading(score), tally.rate, *tally.interval, text)


def _markdown(score: Score, said: list[str]) -> str:
    rows = [[task.task_id, task.name, *_cells(task.tally)] for task in score.tasks]
    table = markdown_table(
        [">task", "instruction", ">success", ">rate", ">95% interval"],
        [*rows, ["", "all", *_cells(score.tally)]],
    )
    return "\n\n".join([f"### {markdown_text(heading(score))}", table, *map(markdown_text, said)])


def _cells(tally: Tally) -> list[str]:
    interval = span(tally.interval) if tally.scored else ""
    return [f"{tally.successes}/{tally.scored}", percent(tally.rate), interval]
