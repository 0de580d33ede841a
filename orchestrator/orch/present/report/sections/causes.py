"""Why episodes failed."""

from collections.abc import Iterator

from orch.analyse.explanation import Breakdown
from orch.present.explanation import fault_sentence, remarks, title
from orch.present.report.markup import render
from orch.present.report.page import Section
from orch.present.report.sections import Subject
from orch.present.report.text import markdown_table, markdown_text


def sections(subject: Subject) -> Iterator[Section]:
    explanation = subject.explanation
    failing = [each for each in explanation.breakdowns if each.failures]
    hints = [fault_sentence(each) for each in explanation.harness_faults if not each.systematic]
    html = render("causes.html", breakdowns=failing, hints=hints, title=title, remarks=remarks)
    markdown = "\n\n".join([*map(_markdown, failing), *map(markdown_text, hints)])
    yield Section("causes", "Why it failed", 30, html.strip(), markdown, explanation.to_dict())


def _markdown(breakdown: Breakdown) -> str:
    overall = [[each.cause, each.count, each.meaning] for each in breakdown.causes]
    by_task = [
        [
            task.task_id,
            each.cause,
            each.count,
            each.examples[0].episode_id,
            each.examples[0].evidence,
        ]
        for task in breakdown.tasks
        for each in task.causes
    ]
    parts = [
        f"### {markdown_text(title(breakdown))}",
        markdown_table(["cause", ">episodes", "meaning"], overall),
        markdown_table([">task", "cause", ">episodes", "example", "evidence"], by_task),
        *map(markdown_text, remarks(breakdown)),
    ]
    return "\n\n".join(parts)
