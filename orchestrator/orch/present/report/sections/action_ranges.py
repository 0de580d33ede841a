"""A policy's action ranges beside the demonstrations', where a wrong un-normalisation shows."""

from collections.abc import Iterator
from typing import Any

from orch.analyse.action_ranges import Element, Ranges, Spread, compare_ranges
from orch.present.report.markup import render
from orch.present.report.page import Section
from orch.present.report.sections import Subject
from orch.present.report.text import markdown_table, markdown_text

_ORDER = 60
_HEADERS = ("element", ">policy, 1% to 99%", ">demonstrations, 1% to 99%", "check")


def sections(subject: Subject) -> Iterator[Section]:
    if not subject.demonstrations:
        return
    comparisons = list(compare_ranges(subject.run, subject.demonstrations))
    yield Section(
        "action_ranges",
        "Action ranges",
        _ORDER,
        render(
            "action_ranges.html", comparisons=comparisons, heading=_heading, span=_span, bar=_bar
        ),
        "\n\n".join(map(_markdown, comparisons)),
        {"comparisons": [_data(each) for each in comparisons]},
    )


def _heading(comparison: Ranges) -> str:
    subject = f"{comparison.policy} on {comparison.suite}"
    if not comparison.elements:
        return f"{subject}: no demonstration has actions of the same size"
    return f"{subject}, beside {', '.join(comparison.against)}"


def _span(spread: Spread) -> str:
    return f"{spread.low:.3g} to {spread.high:.3g}"


def _bar(element: Element, spread: Spread) -> Spread:
    """In percent of a scale that holds both of the element's ranges."""
    low = min(element.policy.low, element.demonstrations.low)
    extent = max(element.policy.high, element.demonstrations.high) - low
    return Spread(*(round(100 * (value - low) / extent, 2) if extent else 50 for value in spread))


def _markdown(comparison: Ranges) -> str:
    rows = [
        [each.name, _span(each.policy), _span(each.demonstrations), each.suspicion or ""]
        for each in comparison.elements
    ]
    heading = f"### {markdown_text(_heading(comparison))}"
    return f"{heading}\n\n{markdown_table(_HEADERS, rows)}" if rows else heading


def _data(comparison: Ranges) -> dict[str, Any]:
    elements = [
        {
            "name": each.name,
            "policy": each.policy._asdict(),
            "demonstrations": each.demonstrations._asdict(),
            "suspicion": each.suspicion,
        }
        for each in comparison.elements
    ]
    return vars(comparison) | {"elements": elements}
