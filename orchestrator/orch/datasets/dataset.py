"""A dataset as the user named it: where it is, what reads it, and which episodes are wanted."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from orch.datasets.episode import Entry
from orch.datasets.files import DamagedFileError, Unreadable
from orch.datasets.registry import detect, reader_class
from orch.progress import Progress
from orch_common.errors import BadInputError, OrchError, unknown_name
from orch_common.options import user_path

if TYPE_CHECKING:
    from orch.datasets.hub import HubDataset

_DIGEST_CHARACTERS = 10


class Dataset:
    def __init__(self, given: str | Path, source: str | None, annotations: Path | None) -> None:
        self._hub: HubDataset | None = None
        path = user_path(given)
        if path.exists():
            # A file's own link is not followed: in the hub's cache it leads to a nameless blob.
            self.path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
            self.name = self.path.name if path.is_dir() else self.path.stem
            self.origin = str(self.path)
        else:
            self._hub = _on_hub(str(given), source)
            self.path, self.origin = self._hub.root, self._hub.repo
            self.name = self.origin.partition("/")[2]
        self.source = source or detect(self.path)
        self._reader = reader_class(self.source)(self.path, annotations)
        if annotations and not self._reader.takes_annotations:
            raise BadInputError(f"The {self.source} reader takes no --annotations.")
        # Many datasets are called "data" or "demo".
        self._digest = hashlib.sha256(self.origin.encode()).hexdigest()[:_DIGEST_CHARACTERS]

    def episode_id(self, entry: Entry) -> str:
        return f"{self.name}-{self._digest}/{entry.key}"

    def entries(self, split: str | None, limit: int | None) -> list[Entry]:
        found = self._numbered()
        entries = list(islice(found if split is None else _of_split(found, split), limit))
        if not entries:
            raise BadInputError(f"Found no {self.source} episodes in {self.path}.")
        return entries

    def download(self, entries: list[Entry] | None, video: bool, progress: Progress) -> None:
        """What these entries need, or all need, if the dataset is on the hub."""
        if self._hub is not None:
            numbers = None if entries is None else {each.number for each in entries}
            self._hub.fetch(numbers, video, progress)

    def _numbered(self) -> Iterator[Entry]:
        keys: set[str] = set()
        for place, entry in enumerate(self._reader.entries()):
            if entry.key in keys:
                error = DamagedFileError(entry.file, f"the episode {entry.key} occurs twice.")
                entry = Entry(f"{entry.key}~{place}", entry.file, Unreadable(error))
            keys.add(entry.key)
            yield replace(entry, number=place) if entry.number is None else entry


def _of_split(entries: Iterator[Entry], split: str) -> Iterator[Entry]:
    known: set[str] = set()
    for entry in entries:
        known.update(entry.splits)
        if split in entry.splits or isinstance(entry.read, Unreadable):
            yield replace(entry, splits=[split])
    if split not in known:
        raise unknown_name("split", split, known)


def _on_hub(name: str, source: str | None) -> "HubDataset":
    from orch.datasets.hub import HubDataset, is_hub_name

    if source not in (None, "lerobot") or not is_hub_name(name):
        raise BadInputError(f"{name} does not exist.")
    try:
        return HubDataset(name)
    except OrchError as error:
        raise BadInputError(f"{name} is no folder here, so orch asked the hub. {error}") from None
