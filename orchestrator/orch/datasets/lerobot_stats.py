"""The statistics from which LeRobot normalises a feature for training."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orch.datasets.episode import PerStep
from orch_common.values import Pixels

Stats = dict[str, list[Any]]

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_LEVELS = np.arange(256) / 255
_PIXEL_STRIDE = 4


def number_stats(values: PerStep) -> Stats:
    columns = values.reshape(len(values), -1).astype(np.float64)
    figures = {name: getattr(columns, name)(axis=0) for name in ("min", "max", "mean", "std")}
    figures |= zip(_QUANTILES, np.quantile(columns, list(_QUANTILES.values()), axis=0), strict=True)
    return {name: each.tolist() for name, each in figures.items()} | {"count": [len(values)]}


def colour_counts(pixels: Pixels) -> NDArray[np.int64]:
    """How often each level of red, green and blue occurs in a sample of the picture."""
    sample = pixels[::_PIXEL_STRIDE, ::_PIXEL_STRIDE].reshape(-1, 3)
    return np.stack([np.bincount(channel, minlength=len(_LEVELS)) for channel in sample.T])


def colour_stats(counts: NDArray[np.int64], frames: int) -> Stats:
    """From 0 to 1, and shaped to broadcast over a picture whose channels come first."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    mean, seen, cumulative = shares @ _LEVELS, counts > 0, shares.cumsum(axis=1)
    figures = {
        "min": _LEVELS[seen.argmax(axis=1)],
        "max": _LEVELS[::-1][seen[:, ::-1].argmax(axis=1)],
        "mean": mean,
        "std": np.sqrt((shares * (_LEVELS - mean[:, None]) ** 2).sum(axis=1)),
    } | {name: _LEVELS[(cumulative >= q).argmax(axis=1)] for name, q in _QUANTILES.items()}
    shaped = {name: each.reshape(3, 1, 1).tolist() for name, each in figures.items()}
    return shaped | {"count": [frames]}
