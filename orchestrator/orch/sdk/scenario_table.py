"""Scenarios from CSV, as people and spreadsheets save it."""

import csv
import difflib
import io
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from orch.sdk.scenarios import read_text, split_tags
from orch_common.environments.contract import METADATA_KEYS, Scenario
from orch_common.errors import BadInputError

_RESERVED = ("name", "max_steps", *METADATA_KEYS)
_TEXT_COLUMNS = ("name", "scenario_type", "tags")
_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 50

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"[-+]?(?=[.,]?[0-9])(0|[1-9][0-9]*)?(?P<mark>[.,])?[0-9]*([eE][-+]?[0-9]+)?")
_ZERO_PADDED = re.compile(r"[-+]?0[0-9]+")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,'\u2019\s][0-9]{3})+([.,][0-9]+)?")
_FORMATTED = re.compile(r"\([0-9][0-9.,]*\)|[-+]?[0-9][0-9.,]*\s?[-%]")
_NOT_FINITE = re.compile(r"[-+]?(inf|infinity|nan)", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum", re.IGNORECASE)

Line = tuple[int, list[str]]


def load_scenarios_csv(path: str | Path) -> list[Scenario]:
    text = read_text(path)
    try:
        delimiter, header_line = _find_header(text)
        (_, header), *lines = (each for each in _lines(text, delimiter) if each[0] >= header_line)
        columns = _columns(header)
        lines = [(number, cells) for number, cells in lines if any(cells) and cells != header]
        marks = _decimal_marks(columns, lines, delimiter)
        scenarios = [_scenario(columns, line, marks) for line in lines]
    except (BadInputError, csv.Error) as error:
        raise BadInputError(f"{path}: {error}") from None
    if not scenarios:
        raise BadInputError(f"{path} has no scenario below its header.")
    if _TOTAL.fullmatch(name := scenarios[-1].name):
        raise BadInputError(
            f"{path}: the last row, {name!r}, looks like a sum. Delete or rename it."
        )
    return scenarios


def _lines(text: str, delimiter: str, strict: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise BadInputError(f"line {reader.line_num}: {error}. Is a quote misplaced?") from None


def _find_header(text: str) -> tuple[str, int]:
    """The widest of the first lines that have a column `name`. What is above it is a title."""
    found = [
        (-sum(map(bool, cells)), number, delimiter)
        for delimiter in _DELIMITERS
        for number, cells in itertools.islice(_lines(text, delimiter, False), _MAX_TITLE_LINES)
        if "name" in map(str.lower, cells)
    ]
    if not found:
        raise BadInputError("it needs a header row with a column called name.")
    _, number, delimiter = min(found)
    return delimiter, number


def _columns(header: Sequence[str]) -> list[str]:
    """Capitals are only style in a heading of several words, or where even `name` has them."""
    styled = "name" not in header
    columns = []
    for cell in header:
        plain = re.sub(r"[\s-]+", "_", cell.lower())
        restyled = (styled or " " in cell) and cell in (
            cell.upper(),
            cell.title(),
            cell.capitalize(),
        )
        column = plain if plain in _RESERVED or restyled else cell
        if column and column in columns:
            raise BadInputError(f"two columns are called {column!r}.")
        if plain not in _RESERVED and (
            near := difflib.get_close_matches(plain, _RESERVED, 1, 0.92)
        ):
            raise BadInputError(
                f"the column {cell!r} would go into the state. Did you mean {near[0]!r}?"
            )
        columns.append(column)
    return columns


def _decimal_marks(columns: Sequence[str], lines: Sequence[Line], delimiter: str) -> set[str]:
    """Those that the file uses beyond doubt, which 1,234 and 1.234 do not show."""
    matches = (
        _DECIMAL.fullmatch(cell)
        for _, cells in lines
        for column, cell in zip(columns, cells, strict=False)
        if column not in _TEXT_COLUMNS and not _THOUSANDS.fullmatch(cell)
    )
    marks = {match["mark"] for match in matches if match and match["mark"]}
    return {"."} if delimiter == "," or not marks else marks


def _scenario(columns: Sequence[str], line: Line, marks: set[str]) -> Scenario:
    number, cells = line
    try:
        given = {}
        for column, cell in itertools.zip_longest(columns, cells):
            if cell and not column:
                raise BadInputError(f"{cell!r} is under no column. Does a cell need quotes?")
            if cell:
                given[column] = cell if column in _TEXT_COLUMNS else _value(cell, marks)
        reserved = {key: given.pop(key) for key in _RESERVED if key in given}
        if "tags" in reserved:
            reserved["tags"] = split_tags(reserved["tags"])
        return Scenario.from_mapping(
            {"required_forward_steps": 2, **reserved, "initial_state": given}
        )
    except BadInputError as error:
        raise BadInputError(f"line {number}: {error}") from None


def _value(cell: str, marks: set[str]) -> Any:
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if _FORMULA_ERROR.fullmatch(cell):
        raise BadInputError(f"{cell} is a spreadsheet's error, not a value.")
    if cell[0] in '[{"':
        try:
            return json.loads(cell)
        except (ValueError, RecursionError) as error:
            raise BadInputError(f"{cell!r:.80} begins like JSON, but is not: {error}") from None
    number = _number(cell.replace("\N{MINUS SIGN}", "-"), marks)
    return cell if number is None else number


def _number(cell: str, marks: set[str]) -> float | None:
    if _INTEGER.fullmatch(cell):
        return int(cell)
    if _ZERO_PADDED.fullmatch(cell):  # an identifier, such as 007
        return None
    if _NOT_FINITE.fullmatch(cell):
        return float(cell)
    if _FORMATTED.fullmatch(cell):
        raise BadInputError(f"{cell!r} is a formatted number. Write it plainly, as in -0.25.")
    match = _DECIMAL.fullmatch(cell)
    if match and (match["mark"] is None or marks == {match["mark"]}):
        return float(cell.replace(",", "."))
    if match or _THOUSANDS.fullmatch(cell):
        raise BadInputError(
            f"the number {cell!r} can be read in two ways. Write every number in the file with a "
            "decimal point and no thousands separator, as in 1234.5, and a list as [1, 5]."
        )
    return None
