"""Reads the steps of any episode, in any order, in flat memory."""

import bisect
import itertools
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from orch.store.reader import Run


class _Place(NamedTuple):
    group: str
    offset: int
    length: int


class StepReader:
    """It keeps the row groups that it read last, up to `cache_bytes`."""

    def __init__(self, run: Run, columns: Sequence[str], cache_bytes: int = 16 << 20) -> None:
        self._run, self._columns, self._cache_bytes = run, list(columns), cache_bytes
        self._places: dict[str, _Place] = {}
        self._bounds: dict[str, list[int]] = {}
        self._cache: OrderedDict[tuple[str, int], pa.Table] = OrderedDict()
        self._held_bytes = 0
        offsets: Counter[str] = Counter()
        rows = run.episodes_by_group(["episode_id", "num_steps"]).to_pydict()
        for episode_id, length, group in zip(*rows.values(), strict=True):
            self._places[episode_id] = _Place(group, offsets[group], length)
            offsets[group] += length

    def pieces(
        self, episode_id: str, first: int = 0, count: int | None = None
    ) -> Iterator[pa.Table]:
        """Its steps from `first` on, or only `count` of them, as consecutive tables."""
        group, offset, length = self._places[episode_id]
        start = offset + first
        end = offset + (length if count is None else min(length, first + count))
        while start < end:
            bounds = self._row_group_bounds(group)
            number = bisect.bisect_right(bounds, start) - 1
            piece = self._row_group(group, number).slice(start - bounds[number], end - start)
            start += len(piece)
            yield piece

    def _row_group_bounds(self, group: str) -> list[int]:
        if group not in self._bounds:
            with self._run.open("steps", group) as file:
                sizes = [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]
            self._bounds[group] = list(itertools.accumulate(sizes, initial=0))
        return self._bounds[group]

    def _row_group(self, group: str, number: int) -> pa.Table:
        key = (group, number)
        if key not in self._cache:
            while self._held_bytes > self._cache_bytes and len(self._cache) > 1:
                self._held_bytes -= self._cache.popitem(last=False)[1].nbytes
            with self._run.open("steps", group) as file:
                self._cache[key] = file.read_row_group(number, self._columns, use_threads=False)
            self._held_bytes += self._cache[key].nbytes
        self._cache.move_to_end(key)
        return self._cache[key]
