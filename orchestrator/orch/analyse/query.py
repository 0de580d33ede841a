"""SQL over runs, as the views `episodes` and `steps`."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from orch.store import schema
from orch.store.reader import Run
from orch_common.errors import BadInputError

_TABLES = {"episodes": schema.EPISODES, "steps": schema.STEPS}
_BATCH_ROWS = 8192


@contextmanager
def answer(sql: str, runs: Sequence[Run]) -> Iterator[pa.RecordBatchReader]:
    """The result, in batches. Each view has a further column, `run`, with the folder's path."""
    if not runs:
        raise BadInputError("A query needs at least one run.")
    try:
        with duckdb.connect() as database:
            database.execute("set enable_progress_bar = false")
            groups = [run.groups() for run in runs]
            # Opening a view reads a file of each run, so leave out one that is not named.
            for table in (name for name in _TABLES if re.search(name, sql, re.IGNORECASE)):
                parts = [_rows(database, table, *each) for each in zip(runs, groups, strict=True)]
                database.execute(f"create view {table} as {' union all by name '.join(parts)}")
            # A statement such as COPY has no result.
            result = database.sql(sql)
            yield (
                pa.table({}).to_reader() if result is None else result.to_arrow_reader(_BATCH_ROWS)
            )
    except BrokenPipeError:  # whoever was reading the answer has gone
        raise
    # Once rows are streaming, Arrow reports DuckDB's errors as OSError.
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise BadInputError(str(error)) from None


def _rows(database: duckdb.DuckDBPyConnection, table: str, run: Run, groups: list[str]) -> str:
    """Only committed groups, so that a sweep in progress shows no steps without their episode."""
    files = ", ".join(_literal(glob.escape(str((run.path / table / g).absolute()))) for g in groups)
    source = f"read_parquet([{files}], hive_partitioning = false)"
    if not groups:
        database.register(source := f"no_{table}", _TABLES[table].empty_table())
    return f"select *, {_literal(str(run.path))} as run from {source}"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
