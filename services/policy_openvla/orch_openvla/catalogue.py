"""Which checkpoint and action statistics serve each suite."""

import functools
import os
from pathlib import Path

from orch_common import published
from orch_common.checkpoints import Checkpoint
from orch_common.errors import BadInputError
from orch_common.options import user_path
from orch_openvla.actions import Statistics, read_statistics, statistics_for
from orch_openvla.options import Options

LIBERO_SUITES = (*published.OPENVLA, "libero_90")
PUBLISHED_BYTES = 15_082_474_368
FILES = ("*.json", "*.safetensors")  # No Python is fetched, let alone run.


class Catalogue:
    def __init__(self, options: Options) -> None:
        self._key = options.unnorm_key
        self._read = functools.cache(_all_statistics)
        self._per_suite: dict[str, Checkpoint] = {}
        self._only: Checkpoint | None = None
        if not options.checkpoint:
            self._per_suite = {k: Checkpoint.named(v) for k, v in published.OPENVLA.items()}
        elif "{suite}" in options.checkpoint:
            self._per_suite = _folders_like(options.checkpoint)
        else:
            self._only = Checkpoint.named(options.checkpoint)
        self.switches = len(self._per_suite) > 1
        self.suites = self._suites()  # empty for any
        # orch names a sweep's suites ahead, so that only their checkpoints are fetched.
        self.expected = [suite for suite in os.environ.get("ORCH_SUITES", "").split(",") if suite]
        for suite in self.expected:
            self.statistics(suite)

    def identity(self) -> str:
        if self._only is not None:
            return self._only.identity()
        return published.per_suite({k: v.identity() for k, v in self._per_suite.items()})

    def stored_bytes(self) -> int:
        """The size of one checkpoint's weights, without downloading any."""
        first = self._only or next(iter(self._per_suite.values()))
        if first.commit:
            return PUBLISHED_BYTES
        return sum(file.stat().st_size for file in Path(first.source).glob("*.safetensors"))

    def checkpoint(self, suite: str) -> Checkpoint:
        found = self._only or self._per_suite.get(suite)
        if found is None:
            raise BadInputError(
                f"OpenVLA has no checkpoint for the suite {suite!r}, only for "
                f"{', '.join(self._per_suite)}. Give one with --policy-option checkpoint=..."
            )
        return found

    def statistics(self, suite: str) -> Statistics:
        return statistics_for(self._key or suite, self._read(self.checkpoint(suite)))

    def download(self) -> Checkpoint:
        """Fetch the weights of the expected suites, or else of all. Gives the first's."""
        checkpoints = [self.checkpoint(suite) for suite in self.expected or self.suites or [""]]
        for checkpoint in dict.fromkeys(checkpoints):
            checkpoint.fetch(FILES)
        return checkpoints[0]

    def _suites(self) -> list[str]:
        if self._only is None:
            return list(self._per_suite)
        if self._key:
            self.statistics(self._key)
            return []
        if not (keys := self._read(self._only)):
            raise BadInputError(f"The checkpoint {self._only.source} has no action statistics.")
        return sorted({key.removesuffix("_no_noops") for key in keys})


def _all_statistics(checkpoint: Checkpoint) -> dict[str, Statistics]:
    folder = checkpoint.fetch(["*.json"])
    is_published = f"{checkpoint.source}@{checkpoint.commit}" in published.OPENVLA.values()
    try:
        return read_statistics(folder, published=is_published)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInputError(f"Cannot read the statistics in {folder}: {error!r}") from error


def _folders_like(pattern: str) -> dict[str, Checkpoint]:
    names = {suite: pattern.replace("{suite}", suite) for suite in LIBERO_SUITES}
    found = {k: Checkpoint.named(v) for k, v in names.items() if user_path(v).exists()}
    if not found:
        raise BadInputError(f"No folder matches {pattern} for any of {', '.join(LIBERO_SUITES)}.")
    return found
