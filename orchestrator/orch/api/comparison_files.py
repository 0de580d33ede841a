"""Writes a comparison for people and for CI systems."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from orch.analyse.leaderboard import Leaderboard
from orch.analyse.margin import DEFAULT_MARGIN
from orch.present.files import text_file
from orch.present.report.videos import DEFAULT_VIDEOS, VideoMaker
from orch.progress import Progress
from orch_common.disk import writing

_TITLE = "Comparison"


def write_comparison(
    board: Leaderboard,
    *,
    html: Path | None = None,
    markdown: Path | None = None,
    junit: Path | None = None,
    margin: float | None = None,
    videos: int = DEFAULT_VIDEOS,
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> None:
    """With a `margin`, in points, the pages show the gate. JUnit always does.

    `sim` and `sim_option` say what draws the videos, if not the built-in simulator.
    """
    if junit is not None:
        from orch.present.junit import junit as as_junit

        _write(junit, as_junit(board.comparisons, DEFAULT_MARGIN if margin is None else margin))
    if markdown is not None:
        _write(markdown, _markdown(board, margin))
    if html is not None:
        from orch.present.report.comparison import Cinema, comparison_sections
        from orch.present.report.media import Media
        from orch.present.report.page import html_page

        media, told = Media.beside(Path(html)), progress or Progress()
        with ExitStack() as opened:
            makers = {
                run: opened.enter_context(closing(VideoMaker(run, media, told, sim, sim_option)))
                for run in {side.run for side in board.sides}
            }
            cinema = Cinema(lambda side, ids: makers[side.run].videos(ids), media, videos)
            page = html_page(_TITLE, _subtitle(board), comparison_sections(board, margin, cinema))
        _write(html, page)


def add_to_github_summary(board: Leaderboard, margin: float | None) -> None:
    """Only inside a GitHub Actions job."""
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        with (
            writing(path := Path(name)),
            path.open("a", encoding="utf-8", errors="replace") as file,
        ):
            file.write(_markdown(board, margin))


def _markdown(board: Leaderboard, margin: float | None) -> str:
    from orch.present.report.comparison import comparison_sections
    from orch.present.report.page import markdown_page

    return markdown_page(_TITLE, _subtitle(board), comparison_sections(board, margin))


def _subtitle(board: Leaderboard) -> str:
    return ", ".join(dict.fromkeys(str(side.run.path) for side in board.sides))


def _write(path: Path, text: str) -> None:
    with text_file(Path(path)) as file:
        file.write(text)
