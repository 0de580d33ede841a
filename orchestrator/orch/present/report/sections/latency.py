"""How long each call took."""

from collections.abc import Iterator

from orch.analyse.latency import latencies
from orch.present.report.markup import html_table, render
from orch.present.report.page import Section
from orch.present.report.sections import Subject
from orch.present.report.text import markdown_table

_HEADERS = ("policy", "waiting for", ">calls", ">p50", ">p95", ">p99", ">max")
_NOTE = "Milliseconds for one chunk of actions, including any wait behind other episodes."


def sections(subject: Subject) -> Iterator[Section]:
    if not (found := latencies(subject.run)):
        return
    rows = [
        [each.policy, each.party, f"{each.calls:,}"]
        + [f"{ms:,.1f}" for ms in (each.p50, each.p95, each.p99, each.max)]
        for each in found
    ]
    html = render("card.html", content=html_table(_HEADERS, rows), note=_NOTE)
    markdown = f"{markdown_table(_HEADERS, rows)}\n\n{_NOTE}"
    data = {"unit": "ms", "percentiles": [vars(each) for each in found]}
    yield Section("latency", "Latency", 80, html, markdown, data)
