"""What a stored episode holds for training, by the names of LeRobot's features."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from orch.datasets.episode import PerStep
from orch.plan.episodes import TRUE_TEXT
from orch.store.manifest import Manifest
from orch.store.reader import Run
from orch.store.schema import StoredEpisode
from orch_common.errors import BadInputError

STEP_COLUMNS = ("state", "action", "reward", "instruction", "sim_state", "images")
_VECTORS = {"observation.state": "state", "action": "action"}


def usable_steps(episode: StoredEpisode) -> NDArray[np.bool_]:
    """Those that lack nothing which the episode's other steps have."""
    present = [episode.steps[name].is_valid().to_numpy() for name in _VECTORS.values()]
    if not any(each.any() for each in present):
        raise BadInputError(
            f"{episode.row['episode_id']} has neither states nor actions that are vectors, "
            "which LeRobot needs."
        )
    return np.asarray(np.all([each for each in present if each.any()], axis=0))


def numbers(episode: StoredEpisode, kept: list[int], with_success: bool) -> dict[str, PerStep]:
    steps, last = episode.steps.take(kept), np.arange(len(kept)) == len(kept) - 1
    found = {
        feature: _matrix(steps[name], f"{name}s of {episode.row['episode_id']}")
        for feature, name in _VECTORS.items()
        if not steps[name].null_count
    }
    if not steps["reward"].null_count:
        found["next.reward"] = steps["reward"].to_numpy().astype(np.float32)
    found["next.done"] = last
    if with_success:
        found["next.success"] = last & episode.row["success"]
    return found


def tasks(episode: StoredEpisode, kept: list[int], manifest: Manifest) -> list[str]:
    row = episode.row
    if row["condition"] != TRUE_TEXT and manifest.plan:
        # What was heard may be wrong, and success was judged on what was said.
        place = (row["suite"], row["task_id"])
        said = next(t.instruction for t in manifest.plan.tasks if (t.suite, t.task_id) == place)
        return [said] * len(kept)
    texts = episode.steps["instruction"].take(kept).to_pylist()
    return [text or row["task_name"] or "" for text in texts]


def element_names(episode: StoredEpisode, manifest: Manifest) -> dict[str, list[str] | None]:
    sim = manifest.sim_description()
    return {
        feature: episode.row[f"{name}_names"] or getattr(sim, name).names[:] or None
        for feature, name in _VECTORS.items()
    }


def control_hz(run: Run) -> float:
    """As declared, or else as an episode's clock ran."""
    declared = set(run.episodes(["control_hz"])["control_hz"].to_pylist())
    rates = {rate for rate in (*declared, run.manifest.sim_description().control_hz) if rate}
    if len(rates) > 1:
        raise BadInputError(f"{run.path} has episodes at {sorted(rates)} Hz. Choose with --fps.")
    if rates:
        return float(rates.pop())
    for episode in run.each_episode(["num_steps"], ["time"]):
        ticks = np.diff(episode.steps["time"].drop_null().to_numpy())
        if len(ticks) and np.median(ticks) > 0:
            return round(1 / float(np.median(ticks)), 2)
    raise BadInputError(f"{run.path} does not say how many steps make a second. Give --fps.")


def _matrix(vectors: pa.ChunkedArray, subject: str) -> PerStep:
    if len(pc.list_value_length(vectors).unique()) > 1:
        raise BadInputError(f"The {subject} differ in size, which LeRobot cannot hold.")
    return np.asarray(pc.list_flatten(vectors), np.float32).reshape(len(vectors), -1)
