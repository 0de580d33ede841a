"""A growing sequence that moves to a temporary file, so that memory stays flat."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")

_IN_MEMORY_BYTES = 1 << 20


class Spool(Sequence[Item]):
    """Items are copied as they are added. The file has no name, so nothing else can alter it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("q", [0])
        self._at_end = True

    def append(self, item: Item) -> None:
        data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        if not self._at_end:
            self._file.seek(self._ends[-1])
            self._at_end = True
        self._ends.append(self._ends[-1] + self._file.write(data))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return [self[each] for each in place]
        self._at_end = False
        self._file.seek(self._ends[place])
        return pickle.loads(self._file.read(self._ends[place + 1] - self._ends[place]))
