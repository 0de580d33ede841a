"""Users' text stays text: in Markdown and in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from orch.present.terminal import printable
from orch.present.wording import (
    Table,
)

# Also what would become a link, a formula, a mention or an emoji on GitHub. An underscore inside a
# word means nothing.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )"
)
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")


def markdown_text(value: object) -> str:
    """One line that is shown as it is, also inside a table."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(" ".join(str(value).split())))


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A header that starts with ">" is aligned to the right."""
    lines = [
        [markdown_text(header.lstrip(">")) for header in headers],
        ["---:" if header.startswith(">") else "---" for header in headers],
        *([markdown_text(cell) for cell in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown_section(table: Table) -> str:
    return f"### {markdown_text(table.title)}\n\n{markdown_table(table.headers, table.rows)}"


def csv_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in (headers, *rows))
    return text.getvalue()
