"""`orch report`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from orch.present.files import text_file
from orch.present.report.formats import FORMATS
from orch.present.report.media import Media
from orch.present.report.sections import Subject
from orch.present.report.videos import DEFAULT_VIDEOS
from orch.progress import Progress
from orch.store.reader import MANIFEST, Run
from orch_common.errors import BadInputError, unknown_name

_SUFFIXES = {"html": ".html", "markdown": ".md", "json": ".json", "csv": ".csv"}


@dataclass(frozen=True)
class Report:
    text: str
    # None if it was not written to a file.
    path: Path | None


def report(
    run: str | Path,
    format: str | None = None,
    out: str | Path | None = None,
    videos: int = DEFAULT_VIDEOS,
    demos: Sequence[str | Path] = (),
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """HTML is always written, by default to RUN/report.html; other formats only with `out`.

    With no `format`, the suffix of `out` decides. `out` may also be a folder.
    """
    opened, format = Run(run), format or _format_of(out)
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if videos < 0:
        raise BadInputError(f"The number of videos must be 0 or more, not {videos}.")
    path = _destination(opened, format, out)
    media = Media.beside(path) if path and format == "html" else None
    demonstrations = [Run(each) for each in demos]
    subject = Subject(
        opened, progress or Progress(), media, videos, demonstrations, sim, sim_option
    )
    with closing(subject):
        text = FORMATS[format](subject)
    if path is not None:
        with text_file(path) as file:
            file.write(text)
    return Report(text, path)


def _format_of(out: str | Path | None) -> str:
    suffix = Path(out or "").suffix.lower()
    return next((name for name, own in _SUFFIXES.items() if own == suffix), "html")


def _destination(run: Run, format: str, out: str | Path | None) -> Path | None:
    if out is None and format != "html":
        return None
    path = Path(out or run.path)
    if path.is_dir() or str(out).endswith(os.sep):
        path /= f"report{_SUFFIXES[format]}"
    if out is None and path.is_symlink():  # a run may come from anyone
        raise BadInputError(f"{path} is a link, and is not written through. Choose another --out.")
    if path.exists() and (path.name == MANIFEST or path.suffix == ".parquet"):
        raise BadInputError(f"{path} holds results, and is not overwritten. Choose another --out.")
    return path
