"""Writes a text file whole, or leaves what was there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from orch_common.disk import appearing, writing


@contextmanager
def text_file(path: Path) -> Iterator[TextIO]:
    with (
        writing(path),
        appearing(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        yield file
