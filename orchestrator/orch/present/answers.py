"""The result of a query, written batch by batch so that its size does not matter."""

import csv
import itertools
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

import pyarrow as pa

from orch.present.report.text import csv_cell
from orch.present.terminal import show, show_table
from orch_common.values import to_json

_MAX_ROWS_SHOWN = 200
_MAX_CELL_CHARACTERS = 200


def show_answer(batches: pa.RecordBatchReader) -> None:
    rows = list(itertools.islice(_rows(batches), _MAX_ROWS_SHOWN + 1))
    headers = [f"{'>' * _is_number(field.type)}{field.name}" for field in batches.schema]
    cells = [[_shortened(value) for value in row] for row in rows[:_MAX_ROWS_SHOWN]]
    show_table("", headers, cells)
    if len(rows) > _MAX_ROWS_SHOWN:
        show(f"These are the first {_MAX_ROWS_SHOWN} rows. --csv and --json give all of them.")


def write_csv(batches: pa.RecordBatchReader, file: TextIO) -> None:
    rows = itertools.chain([batches.schema.names], _rows(batches))
    csv.writer(file).writerows([csv_cell(_flat(value)) for value in row] for row in rows)


def write_json(batches: pa.RecordBatchReader, schema_version: int, file: TextIO) -> None:
    names = _distinct(batches.schema.names)
    file.write(f'{{"schema_version":{schema_version},"columns":{to_json(names)},"rows":[')
    for number, row in enumerate(_rows(batches)):
        file.write("," * bool(number) + to_json(dict(zip(names, row, strict=True))))
    file.write("]}\n")


def _rows(batches: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*map(_values, batch.columns), strict=True)


def _values(column: pa.Array) -> list[Any]:
    """DuckDB's sums of integers are decimals, and JSON has neither those nor dates."""
    values: list[Any] = column.to_pylist()
    if pa.types.is_decimal(column.type):
        number = float if column.type.scale else int
        return [number(value) if isinstance(value, Decimal) else value for value in values]
    if pa.types.is_temporal(column.type):
        return [None if value is None else str(value) for value in values]
    return values


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and an object would lose one of them."""
    return [f"{name}:{at}" if name in names[:at] else name for at, name in enumerate(names)]


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _flat(value: Any) -> Any:
    return to_json(value) if isinstance(value, list | dict) else value


def _shortened(value: Any) -> str:
    text = "" if value is None else f"{value:.10g}" if type(value) is float else str(_flat(value))
    return text if len(text) <= _MAX_CELL_CHARACTERS else f"{text[:_MAX_CELL_CHARACTERS]}..."
