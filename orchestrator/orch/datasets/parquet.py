"""Reads runs of rows from a parquet file of any size."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

_BUFFER_BYTES = 1 << 20


class RowCursor:
    """Quick when each run follows the last. It holds about one batch in memory."""

    def __init__(self, file: Path, columns: Sequence[str], batch_rows: int) -> None:
        self.file = pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        for missing in set(columns) - set(self.file.schema_arrow.names):
            raise KeyError(missing)
        self._columns, self._batch_rows = list(columns), batch_rows
        self._batches: Iterator[pa.RecordBatch] | None = None
        # The batch in hand, and the number of its first row.
        self._batch, self._first = pa.record_batch([]), 0

    def rows(self, start: int, stop: int) -> pa.RecordBatch:
        # Taken out, so that a failure leaves the next call to start afresh.
        batches, self._batches = self._batches, None
        if batches is None or start < self._first:
            batches = self._seek(start)
        parts = []
        while start < stop:
            if start >= self._first + len(self._batch):
                self._first += len(self._batch)
                self._batch = next(batches, None)
                if self._batch is None:
                    raise ValueError(f"it has no row {start}.")
                continue
            parts.append(self._batch.slice(start - self._first, stop - start))
            start += len(parts[-1])
        self._batches = batches
        return parts[0] if len(parts) == 1 else _joined(parts)

    def _seek(self, row: int) -> Iterator[pa.RecordBatch]:
        self._batch, self._first = pa.record_batch([]), 0
        for group in range(self.file.num_row_groups):
            size = self.file.metadata.row_group(group).num_rows
            if self._first + size > row:
                return self._read_from(group)
            self._first += size
        return iter(())

    def _read_from(self, first_group: int) -> Iterator[pa.RecordBatch]:
        groups = range(first_group, self.file.num_row_groups)
        yield from self.file.iter_batches(
            self._batch_rows, groups, self._columns, use_threads=False
        )


def _joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    return pa.Table.from_batches(batches).combine_chunks().to_batches()[0]
