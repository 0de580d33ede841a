"""The headline: each success rate with its interval, and what to know before quoting it."""

from collections.abc import Iterator

from orch.analyse.rates import Score
from orch.present.explanation import fault_sentence
from orch.present.report.markup import render
from orch.present.report.page import Section
from orch.present.report.plots import Range, interval_chart
from orch.present.report.sections import Subject
from orch.present.report.text import markdown_section, markdown_text
from orch.present.summary import error_lines, heading, remarks, task_table
from orch.present.wording import percent
from orch.store.shortfall import shortfall

_MAX_CARDS = 4


def sections(subject: Subject) -> Iterator[Section]:
    summary, faults = subject.summary, subject.explanation.harness_faults
    alarms = [fault_sentence(fault) for fault in faults if fault.systematic]
    alarms += error_lines(summary)
    if summary.unread and (said := shortfall(subject.run)):
        alarms.insert(0, said)
    scores = [(score, list(remarks(summary, score))) for score in summary.scores]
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


def _range(score: Score) -> Range:
    tally = score.tally
    text = f"{percent(tally.rate)} of {tally.scored:,}"
    return Range(heading(score), tally.rate, *tally.interval, text)


def _markdown(score: Score, said: list[str]) -> str:
    return "\n\n".join([markdown_section(task_table(score)), *map(markdown_text, said)])
