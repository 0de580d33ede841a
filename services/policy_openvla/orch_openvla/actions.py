"""From generated tokens to a LIBERO action."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orch_common.errors import BadInputError

ACTION_SIZE = 7


@dataclass(frozen=True)
class ActionBins:
    """The last `count` tokens before `end` stand for bins on [-1, 1], highest value first."""

    end: int = 32000
    count: int = 256

    def values(self, tokens: Sequence[int]) -> NDArray[np.float64]:
        """Tokens outside the range take the nearest bin, as they do upstream."""
        edges = np.linspace(-1, 1, self.count)
        centres = (edges[:-1] + edges[1:]) / 2
        return np.asarray(centres.take(self.end - np.asarray(tokens) - 1, mode="clip"))

    def count_outside(self, tokens: Sequence[int]) -> int:
        return sum(not self.end - self.count <= token < self.end for token in tokens)


@dataclass(frozen=True)
class Statistics:
    """The 1st and 99th percentiles of one training set's actions."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    scaled: tuple[bool, ...]

    @classmethod
    def from_json(cls, action: Mapping[str, Sequence[float]]) -> Self:
        mask = action.get("mask", [True] * len(action["q01"]))
        return cls(tuple(action["q01"]), tuple(action["q99"]), tuple(map(bool, mask)))

    def unnormalise(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        low, high = np.array(self.low), np.array(self.high)
        return np.where(self.scaled, 0.5 * (values + 1) * (high - low) + low, values)


def read_statistics(folder: Path, *, published: bool) -> dict[str, Statistics]:
    """Fine-tuning leaves the base model's statistics in config.json and its own beside it.

    The published rates were measured with those in config.json.
    """
    beside = folder / "dataset_statistics.json"
    if not published and beside.is_file():
        stored = json.loads(beside.read_bytes())
    else:
        stored = json.loads((folder / "config.json").read_bytes()).get("norm_stats") or {}
    return {key: Statistics.from_json(entry["action"]) for key, entry in stored.items()}


def statistics_for(name: str, available: Mapping[str, Statistics]) -> Statistics:
    found = available.get(name) or available.get(f"{name}_no_noops")
    if found is None:
        known = ", ".join(sorted(available)) or "nothing"
        raise BadInputError(f"The checkpoint has no statistics for {name!r}, only for {known}.")
    if len(found.low) != ACTION_SIZE:
        raise BadInputError(f"The actions of {name!r} have {len(found.low)} elements, not 7.")
    return found


def with_libero_gripper(action: NDArray[np.float64]) -> NDArray[np.float64]:
    """The model says 0 for closed and 1 for open; LIBERO closes at +1 and opens at -1."""
    return np.append(action[:-1], -np.sign(2 * action[-1] - 1))
