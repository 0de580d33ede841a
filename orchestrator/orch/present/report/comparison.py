"""Comparisons and the leaderboard as sections of a page."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from orch.analyse.comparison import Comparison, Gate
from orch.analyse.leaderboard import Leaderboard
from orch.analyse.pairing import Pair, Row, Side
from orch.present import comparison as words
from orch.present.report.markup import html_table, render
from orch.present.report.media import Media
from orch.present.report.page import Section
from orch.present.report.plots import Axis, Range, interval_chart
from orch.present.report.text import markdown_section, markdown_table, markdown_text
from orch.present.report.videos import Videos
from orch.present.wording import (
    Table,
    percent,
    points,
)

_ORDER = 20
_ROWS = 50
_CHARTED_TASKS = 40
_TONES = {"better": "good", "worse": "bad", "cannot tell": "warn"}
_COLOURS = {"better": 2, "worse": 3, "cannot tell": 7}


class Cinema(NamedTuple):
    """How a page gets its videos."""

    draw: Callable[[Side, Sequence[str]], Videos]
    media: Media
    videos: int  # at most, for all comparisons together


class _Clip(NamedTuple):
    name: str
    row: Row
    url: str


def comparison_sections(
    board: Leaderboard, margin: float | None = None, cinema: Cinema | None = None
) -> Iterator[Section]:
    """With a `margin`, each comparison shows its gate."""
    if len(board.sides) > 2:
        yield _leaderboard(board)
    pairs = cinema.videos and max(cinema.videos // (2 * len(board.comparisons)), 1) if cinema else 0
    for number, comparison in enumerate(board.comparisons, 1):
        gate = None if margin is None else comparison.gate(margin)
        tables = words.tables(comparison, _ROWS)
        yield Section(
            "comparison" if number == 1 else f"comparison-{number}",
            f"{comparison.candidate.name} against {comparison.base.name}",
            _ORDER,
            _html(comparison, gate, tables, *_side_by_side(comparison, cinema, pairs)),
            _markdown(comparison, gate, tables),
            comparison.headline_dict(),
        )


def _leaderboard(board: Leaderboard) -> Section:
    table = words.leaderboard_table(board)
    ranges = [
        Range(each.name, each.rate, *each.interval, percent(each.rate), colour)
        for colour, each in enumerate(board.standings)
    ]
    rows = html_table(table.headers, table.rows)
    html = render("leaderboard.html", title=table.title, chart=interval_chart(ranges), table=rows)
    markdown = markdown_table(table.headers, table.rows)
    return Section("leaderboard", "Leaderboard", _ORDER - 1, html, markdown, board.to_dict())


def _markdown(comparison: Comparison, gate: Gate | None, tables: Sequence[Table]) -> str:
    figures, *verdicts = map(markdown_text, words.conclusion(comparison, gate))
    return "\n\n".join(
        [
            *(f"**{line}**" for line in verdicts),
            figures,
            *map(markdown_text, words.remarks(comparison)),
            *map(markdown_section, tables),
        ]
    )


def _html(
    comparison: Comparison,
    gate: Gate | None,
    tables: Sequence[Table],
    clips: Sequence[tuple[str, list[_Clip]]],
    obstacle: str | None,
) -> Markup:
    return render(
        "comparison.html",
        comparison=comparison,
        words=words,
        tone=_TONES[comparison.verdict],
        gate=gate,
        chart=_chart(comparison),
        clips=clips,
        obstacle=obstacle,
        tables=[(each.title, html_table(each.headers, each.rows)) for each in tables],
    )


def _chart(comparison: Comparison) -> Markup:
    charted = not comparison.deterministic and 1 < len(comparison.tasks) <= _CHARTED_TASKS
    rows = [(words.task_label(t), t.evidence, t.verdict) for t in comparison.tasks if charted]
    ranges = [
        Range(
            label,
            100 * evidence.counts.difference,
            100 * evidence.interval[0],
            100 * evidence.interval[1],
            points(evidence.counts.difference),
            _COLOURS[verdict],
        )
        for label, evidence, verdict in [("All", comparison.evidence, comparison.verdict), *rows]
    ]
    return interval_chart(ranges, Axis("Difference in points, with 95% interval"), mark=0)


def _side_by_side(
    comparison: Comparison, cinema: Cinema | None, most: int
) -> tuple[list[tuple[str, list[_Clip]]], str | None]:
    pairs = [*_spread(comparison.regressions), *_spread(comparison.improvements)][:most]
    if cinema is None or not pairs:
        return [], None
    sides = comparison.base, comparison.candidate
    films = [cinema.draw(comparison.base, [pair.base.episode_id for pair in pairs])]
    if not films[0].files:
        return [], films[0].obstacle
    films.append(cinema.draw(comparison.candidate, [pair.candidate.episode_id for pair in pairs]))
    clips = [
        (
            f"{comparison.task_name(pair.base)}, start {pair.base.init_index}",
            [
                _Clip(side.name, row, cinema.media.url(film.files[row.episode_id]))
                for side, row, film in zip(sides, pair, films, strict=True)
                if row.episode_id in film.files
            ],
        )
        for pair in pairs
    ]
    return [each for each in clips if each[1]], films[0].obstacle or films[1].obstacle


def _spread(pairs: Sequence[Pair]) -> list[Pair]:
    """So that the first few are not all of one task."""
    return sorted(pairs, key=lambda pair: pair.base.init_index)
