"""CSV files that people fill in: lists of recordings, and of paraphrases."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from orch_common.errors import BadInputError

MAX_SHEET_BYTES = 32 << 20
_MAX_TITLE_ROWS = 20

Row = dict[str, str]


def read_sheet(file: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The named columns of each row that is not empty. The header may follow a title."""
    try:
        if file.stat().st_size > MAX_SHEET_BYTES:
            raise BadInputError(f"it is larger than {MAX_SHEET_BYTES >> 20} MiB")
        return list(_rows(file.read_text("utf-8-sig"), required, optional))
    except UnicodeError:
        raise BadInputError(f"Cannot read {file}: save it as CSV in UTF-8.") from None
    except (OSError, csv.Error, BadInputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise BadInputError(f"Cannot read {file}: {cause}.") from None


def _rows(text: str, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    header, lines = _after_header(text, required)
    wanted = [*required, *optional]
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise BadInputError(f"it has two columns called {twice[0]}")
    for number, cells in lines:
        if not any(cells) or _as_header(cells) == header:
            continue
        if any(cells[len(header) :]):
            raise BadInputError(f"line {number} has more cells than the header; quote its text")
        row = dict(zip(header, cells, strict=False))
        if empty := [name for name in required if not row.get(name)]:
            raise BadInputError(f"line {number} has no {empty[0]}")
        yield {name: row.get(name, "") for name in wanted}


def _after_header(
    text: str, required: Sequence[str]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    for delimiter in ",;\t|":
        lines = _lines(text, delimiter)
        for number, cells in lines:
            if set(required) <= set(header := _as_header(cells)):
                return header, lines
            if number > _MAX_TITLE_ROWS:
                break
    raise BadInputError(f"it needs a header with the columns {', '.join(required)}")


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _as_header(cells: Sequence[str]) -> list[str]:
    return [cell.lower() for cell in cells]
