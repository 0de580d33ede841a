"""Small charts that follow the page's theme. Colours are numbered, and `.c0` to `.c7` in CSS."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from orch.present.report.markup import render
from orch.present.wording import Bounds

COLOURS = 8
_WIDTH, _HEIGHT = 520, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 504, 14, 236


class Point(NamedTuple):
    x: float
    y: float
    interval: Bounds | None = None


class Series(NamedTuple):
    name: str
    points: Sequence[Point]


class Range(NamedTuple):
    """One row of an interval chart."""

    label: str
    value: float | None
    low: float
    high: float
    # Shown at the end of the row.
    text: str = ""
    colour: int = 0


@dataclass(frozen=True)
class Axis:
    title: str = ""
    # Fitted to the data if left out. The first may be the larger, which turns the axis round.
    limits: Bounds | None = None
    # A format for the ticks, such as "{:.0%}".
    format: str = "{:g}"
    # Places and labels, in place of round numbers.
    ticks: Sequence[tuple[float, str]] = ()


SHARE = Axis(limits=(0.0, 1.0), format="{:.0%}")


class _Scale(NamedTuple):
    place: Callable[[float], float]
    ticks: list[tuple[float, str]]


def line_chart(series: Sequence[Series], x: Axis, y: Axis) -> Markup:
    """Lines through points, with a whisker for each interval, and a legend."""
    points = [point for each in series for point in each.points]
    heights = [value for point in points for value in (point.y, *(point.interval or ()))]
    return render(
        "line_chart.html",
        series=series,
        x=x,
        y=y,
        across=_scale(x, [point.x for point in points], _LEFT + 12, _RIGHT - 12),
        up=_scale(y, heights, _BOTTOM, _TOP),
        size=(_WIDTH, _HEIGHT),
        frame=(_LEFT, _RIGHT, _TOP, _BOTTOM),
        colours=COLOURS,
    )


def interval_chart(rows: Sequence[Range], x: Axis = SHARE, mark: float | None = None) -> Markup:
    """A labelled row for each range, with a dot at its value. `mark` draws a line, as at zero."""
    values = [value for row in rows for value in (row.low, row.high)]
    across = _scale(x, values if mark is None else [*values, mark], 0, 100)
    return render("interval_chart.html", rows=rows, x=x, across=across, mark=mark, colours=COLOURS)


def _scale(axis: Axis, values: Sequence[float], start: float, end: float) -> _Scale:
    first, last = axis.limits or _fitted([value for value in values if math.isfinite(value)])

    def place(value: float) -> float:
        share = min(max((value - first) / (last - first or 1), 0), 1)
        return round(start + share * (end - start), 2)

    ticks = axis.ticks or [(tick, axis.format.format(tick)) for tick in _ticks(first, last)]
    return _Scale(place, [(place(tick), label) for tick, label in ticks])


def _fitted(values: Sequence[float]) -> Bounds:
    low, high = min(values, default=0.0), max(values, default=1.0)
    step = _round_step(high - low or abs(high) or 1)
    return (
        step * (math.floor(low / step) - (low == high)),
        step * (math.ceil(high / step) + (low == high)),
    )


def _ticks(first: float, last: float) -> list[float]:
    low, high = sorted((first, last))
    step = _round_step(high - low or 1)
    return [
        step * n for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


def _round_step(extent: float) -> float:
    power = 10.0 ** math.floor(math.log10(extent / 5))
    return next(power * factor for factor in (1, 2, 5, 10) if extent / (power * factor) <= 6)
