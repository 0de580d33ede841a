"""SQL over runs, as the views `episodes` and `steps`."""

import glob
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import duckdb
import pyarrow as pa

from orch.store import schema
from orch.store.reader import Run
from orch_common.errors import BadInputError
from orch_common.waiting import FOREVER_S

_TABLES = {"episodes": schema.EPISODES, "steps": schema.STEPS}
_BATCH_ROWS = 8192
_INTERRUPT_EVERY_S = 0.05

Result = TypeVar("Result")


@contextmanager
def answer(sql: str, runs: Sequence[Run]) -> Iterator[pa.RecordBatchReader]:
    """The result, in batches. Each view has a further column, `run`, with the folder's path."""
    if not runs:
        raise BadInputError("A query needs at least one run.")
    try:
        with duckdb.connect() as database, ThreadPoolExecutor(1) as thread:
            database.execute("set enable_progress_bar = false")
            groups = [run.groups() for run in runs]
            # Opening a view reads a file of each run, so leave out one that is not named.
            for table in (name for name in _TABLES if re.search(name, sql, re.IGNORECASE)):
                parts = [_rows(database, table, *each) for each in zip(runs, groups, strict=True)]
                database.execute(f"create view {table} as {' union all by name '.join(parts)}")
            yield _batches(database, thread, sql)
    except BrokenPipeError:  # whoever was reading the answer has gone
        raise
    # Once rows are streaming, Arrow reports DuckDB's errors as OSError.
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise BadInputError(str(error)) from None


def _batches(
    database: duckdb.DuckDBPyConnection, thread: ThreadPoolExecutor, sql: str
) -> pa.RecordBatchReader:
    """DuckDB works on another thread, since on this one it may not notice Ctrl-C for hours."""

    def wait_for(work: Callable[[], Result]) -> Result:
        job = thread.submit(work)
        try:
            return job.result(FOREVER_S)
        finally:
            while not job.done():
                database.interrupt()  # DuckDB forgets one that comes before the work has begun.
                wait([job], _INTERRUPT_EVERY_S)

    # A statement such as COPY has no result.
    if (result := wait_for(lambda: database.sql(sql))) is None:
        return pa.table({}).to_reader()
    reader = wait_for(lambda: result.to_arrow_reader(_BATCH_ROWS))
    batches = iter(lambda: wait_for(lambda: next(reader, None)), None)
    return pa.RecordBatchReader.from_batches(reader.schema, batches)


def _rows(database: duckdb.DuckDBPyConnection, table: str, run: Run, groups: list[str]) -> str:
    """Only committed groups, so that a sweep in progress shows no steps without their episode."""
    files = ", ".join(_literal(glob.escape(str((run.path / table / g).absolute()))) for g in groups)
    source = f"read_parquet([{files}], hive_partitioning = false)"
    if not groups:
        database.register(source := f"no_{table}", _TABLES[table].empty_table())
    return f"select *, {_literal(str(run.path))} as run from {source}"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
