"""The terminal: progress on standard error, results on standard output."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bars
from rich.table import Table

from orch.progress import Advance, Progress

_LOG_INTERVAL_S = 10.0
_PIPED_WIDTH = 200
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def console(stderr: bool = False) -> Console:
    """It reads no markup, so that users' text stays text."""
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = _PIPED_WIDTH
    return made


def printable(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def show(text: str = "") -> None:
    console().print(printable(text), soft_wrap=True)


def show_table(
    title: str, headers: Sequence[str], rows: Sequence[Sequence[object]], total: bool = False
) -> None:
    """A header that starts with ">" is aligned to the right. `total` makes the last row bold."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        right = header.startswith(">")
        table.add_column(
            header.lstrip(">"), justify="right" if right else "left", no_wrap=right, overflow="fold"
        )
    for number, row in enumerate(rows, 1):
        bold = total and number == len(rows)
        table.add_row(*(printable(str(cell)) for cell in row), style="bold" if bold else None)
    console().print(printable(title), style="bold", soft_wrap=True)
    console().print(table)
    show()


class TerminalProgress(Progress):
    """A live bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._console = console(stderr=True)

    def say(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=True)

    @contextmanager
    def counting(self, things: str) -> Iterator[Advance]:
        pace, live = _Pace(things), self._console.is_terminal
        columns = BarColumn(), TextColumn("{task.description}", markup=False)
        # A user's own print() must stay on standard output.
        bars = Bars(*columns, console=self._console, transient=True, redirect_stdout=False)
        bar, logged_at = bars.add_task(things, total=None), time.monotonic()

        def advance(done: int, total: int) -> None:
            nonlocal logged_at
            text = pace.describe(done, total)
            if live:
                bars.update(bar, completed=done, total=total, description=text)
                bars.start()
            elif time.monotonic() - logged_at > _LOG_INTERVAL_S:
                self.say(text)
                logged_at = time.monotonic()

        try:
            yield advance
        finally:
            if live:
                bars.stop()


class _Pace:
    def __init__(self, things: str) -> None:
        self._things = things
        self._first: tuple[float, int] | None = None

    def describe(self, done: int, total: int) -> str:
        self._first = self._first or (time.monotonic(), done)
        elapsed_s, gained = time.monotonic() - self._first[0], done - self._first[1]
        text = f"{done:,}/{total:,} {self._things}"
        if gained <= 0 or elapsed_s <= 0:
            return text
        left = timedelta(seconds=round((total - done) * elapsed_s / gained))
        return f"{text}, {60 * gained / elapsed_s:,.1f} a minute, {left} left"
