"""The range of each element of a policy's actions, beside that of demonstrations."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from orch.analyse.faults import has_true_text
from orch.store.reader import Run
from orch_common.values import Vector

# Longer runs are thinned evenly to about this many steps.
_MAX_STEPS = 500_000
_PERCENTILES = (1, 50, 99)
# A sound policy's range is seldom off by such a factor; a wrong un-normalisation's usually is.
_SUSPECT_RATIO = 3.0
# The share of the demonstrations' range that must lie beyond zero for that side to count.
_SIDE_SHARE = 0.25


class Spread(NamedTuple):
    """The 1st, 50th and 99th percentile."""

    low: float
    median: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class Element:
    name: str
    policy: Spread
    demonstrations: Spread

    @property
    def suspicion(self) -> str | None:
        ours, theirs = self.policy, self.demonstrations
        if max(ours.low - theirs.high, theirs.low - ours.high) > theirs.width * _SIDE_SHARE:
            return "outside their range"
        if ours.width > theirs.width * _SUSPECT_RATIO:
            return "much wider"
        if ours.width * _SUSPECT_RATIO < theirs.width:
            return "much narrower"
        if ours.low >= 0 and -theirs.low > theirs.width * _SIDE_SHARE:
            return "never negative"
        if ours.high <= 0 and theirs.high > theirs.width * _SIDE_SHARE:
            return "never positive"
        return None


@dataclass(frozen=True)
class Ranges:
    policy: str
    suite: str
    # The demonstrations' suites: the policy's own if they have it, otherwise all that fit.
    against: tuple[str, ...]
    # Empty if no demonstration has actions of the same size.
    elements: tuple[Element, ...]


class _Key(NamedTuple):
    policy: str
    suite: str
    size: int


def compare_ranges(run: Run, demonstrations: Sequence[Run]) -> Iterator[Ranges]:
    shown = _actions(demonstrations)
    for key, actions in _actions([run]).items():
        fitting = [each for each in shown if each.size == key.size]
        chosen = [each for each in fitting if each.suite == key.suite] or fitting
        elements: tuple[Element, ...] = ()
        if chosen:
            theirs = _spreads(np.concatenate([shown[each] for each in chosen]))
            elements = tuple(map(Element, _names(run, key.size), _spreads(actions), theirs))
        yield Ranges(key.policy, key.suite, tuple(each.suite for each in chosen), elements)


def _actions(runs: Sequence[Run]) -> dict[_Key, Vector]:
    parts: dict[_Key, list[Vector]] = defaultdict(list)
    total = sum(pc.sum(run.episodes(["num_steps"])["num_steps"]).as_py() or 0 for run in runs)
    stride = max(math.ceil(total / _MAX_STEPS), 1)
    # Counted on from one episode to the next, or first steps would crowd out the others.
    seen: Counter[_Key] = Counter()
    for run in runs:
        for episode in run.each_episode(["policy", "suite", "condition"], ["action"]):
            row, vectors = episode.row, episode.steps["action"].drop_null()
            if len(sizes := pc.list_value_length(vectors).unique()) != 1 or not has_true_text(row):
                continue
            key = _Key(row["policy"], row["suite"], sizes[0].as_py())
            actions = pc.list_flatten(vectors).to_numpy().reshape(len(vectors), -1)
            kept = actions[-seen[key] % stride :: stride]
            seen[key] += len(actions)
            if len(finite := kept[np.isfinite(kept).all(axis=1)]):
                parts[key].append(finite)
    return {key: np.concatenate(each) for key, each in parts.items()}


def _spreads(actions: Vector) -> list[Spread]:
    return [Spread(*each) for each in np.percentile(actions, _PERCENTILES, axis=0).T.tolist()]


def _names(run: Run, size: int) -> Sequence[str]:
    stored = run.episodes(["action_names"])["action_names"].drop_null()[:1].to_pylist()
    names: Sequence[str] = stored[0] if stored else run.manifest.sim_description().action.names
    return names if len(names) == size else [str(index) for index in range(size)]
