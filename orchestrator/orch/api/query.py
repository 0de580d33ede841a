"""`orch query`."""

from pathlib import Path

import pyarrow as pa

from orch.analyse.query import answer
from orch.store.reader import Run


def query(sql: str, *runs: str | Path) -> pa.Table:
    """DuckDB's SQL over the views `episodes` and `steps`, which hold all of the given runs."""
    with answer(sql, [Run(run) for run in runs]) as batches:
        return batches.read_all()
