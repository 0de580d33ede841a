"""The columns of the two tables, which docs/results.md explains."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

FORMAT_VERSION = 1

VECTOR = pa.list_(pa.float64())
OBJECT = pa.struct([("name", pa.string()), ("position", VECTOR), ("quaternion", VECTOR)])
JOINT = pa.struct([("name", pa.string()), ("value", pa.float64())])
CONTACT = pa.struct([("a", pa.string()), ("b", pa.string())])
GOAL = pa.struct(
    [("predicate", pa.string()), ("arguments", pa.list_(pa.string())), ("met", pa.bool_())]
)
FRAME = pa.struct([("camera", pa.string()), ("checksum", pa.int64()), ("blank", pa.bool_())])
EVENT = pa.struct([("step", pa.int64()), ("kind", pa.string()), ("subject", pa.string())])
# At most 80 evenly spaced samples, for plots.
SKETCH = pa.struct(
    [
        ("subject", pa.string()),
        ("opening_mm", pa.list_(pa.int32())),
        ("height_mm", pa.list_(pa.int32())),
    ]
)

# Where a dataset keeps one step's picture. In a video: `time` in seconds, or frame `index` where
# the video's clock is not to be trusted. In an HDF5 or parquet file: row `index` of `key`.
IMAGE = pa.struct(
    [
        ("camera", pa.string()),
        ("path", pa.string()),
        ("time", pa.float64()),
        ("key", pa.string()),
        ("index", pa.int64()),
    ]
)
# How to make a stored picture upright RGB. It is view `tile` of `tiles`, stacked top to bottom.
CAMERA = pa.struct(
    [
        ("name", pa.string()),
        ("upside_down", pa.bool_()),
        ("bgr", pa.bool_()),
        ("tile", pa.int64()),
        ("tiles", pa.int64()),
    ]
)
# One element of the action, from 0, that drives a gripper.
GRIPPER = pa.struct([("index", pa.int64()), ("high_closes", pa.bool_())])
SIGNAL = pa.struct([("name", pa.string()), ("values", VECTOR)])
NAMES = pa.list_(pa.string())

# In both tables. The writer copies them from the episode's row to its steps.
SHARED = pa.schema(
    [
        ("episode_id", pa.string()),
        ("policy", pa.string()),
        ("suite", pa.string()),
        ("task_id", pa.int64()),
        ("init_index", pa.int64()),
        ("seed", pa.int64()),
        ("condition", pa.string()),
        ("instruction", pa.string()),
        ("success", pa.bool_()),
        ("terminal_failure", pa.string()),
    ]
)

# The world at one instant: before the action in a step's row, and as final_* in an episode's.
INSTANT = pa.schema(
    [
        ("state", VECTOR),
        ("state_json", pa.string()),
        ("objects", pa.list_(OBJECT)),
        ("joints", pa.list_(JOINT)),
        ("contacts", pa.list_(CONTACT)),
        ("goals", pa.list_(GOAL)),
        ("sim_state", VECTOR),
    ]
)

EPISODES = pa.schema(
    [
        *SHARED,
        ("status", pa.string()),
        ("error", pa.string()),
        ("num_steps", pa.int64()),
        ("total_reward", pa.float64()),
        ("task_name", pa.string()),
        ("start_hash", pa.string()),
        ("trajectory_hash", pa.string()),
        ("policy_seed", pa.int64()),
        ("success_after_settling", pa.bool_()),
        ("note", pa.string()),
        *(each.with_name(f"final_{each.name}") for each in INSTANT),
        ("layout_json", pa.string()),
        ("failure_step", pa.int64()),
        ("failure_evidence", pa.string()),
        ("progress", pa.float64()),
        ("events", pa.list_(EVENT)),
        ("sketch", SKETCH),
        ("harness_faults", pa.list_(pa.string())),
        ("labeller_version", pa.int64()),
        # Of a sweep with speech.
        *((name, pa.string()) for name in ("perturbation", "voice", "accent", "recogniser")),
        *((name, pa.string()) for name in ("true_instruction", "spoken_text", "transcript")),
        ("utterance", pa.string()),
        ("utterance_changed", pa.bool_()),
        ("utterance_s", pa.float64()),
        ("transcript_log_probability", pa.float64()),
        ("recognition_ms", pa.float64()),
        ("reused_from", pa.string()),
        ("metadata_json", pa.string()),
        ("attempts", pa.int64()),
        ("started_at", pa.float64()),
        ("duration_s", pa.float64()),
        *((name, pa.float64()) for name in ("policy_s", "physics_s", "rendering_s")),
        ("mean_latency_ms", pa.float64()),
        # Of an ingested episode. For rollouts, the manifest says the same.
        ("source", pa.string()),
        ("source_path", pa.string()),
        ("split", pa.string()),
        ("robot", pa.string()),
        ("control_hz", pa.float64()),
        ("action_kind", pa.string()),
        ("action_names", NAMES),
        ("action_units", NAMES),
        ("action_rotation", pa.string()),
        ("state_names", NAMES),
        ("state_units", NAMES),
        ("state_rotation", pa.string()),
        ("grippers", pa.list_(GRIPPER)),
        ("cameras", pa.list_(CAMERA)),
    ]
)

STEPS = pa.schema(
    [
        *SHARED,
        ("step", pa.int64()),
        ("time", pa.float64()),
        *INSTANT,
        ("frames", pa.list_(FRAME)),
        ("action", VECTOR),
        ("action_json", pa.string()),
        ("reward", pa.float64()),
        ("done", pa.bool_()),
        ("debug_json", pa.string()),
        ("info_json", pa.string()),
        ("latency_ms", pa.float64()),
        ("sim_ms", pa.float64()),
        ("images", pa.list_(IMAGE)),
        ("signals", pa.list_(SIGNAL)),
    ]
)

# The only columns that may differ between two runs of one deterministic sweep.
TIMINGS = frozenset(
    {
        "attempts",
        "started_at",
        "duration_s",
        "policy_s",
        "physics_s",
        "rendering_s",
        "recognition_ms",
        "mean_latency_ms",
        "latency_ms",
        "sim_ms",
    }
)


@dataclass(slots=True)
class StoredEpisode:
    """One episode on its way into, or out of, the store. A column that is left out is null."""

    row: dict[str, Any]  # by the names of EPISODES
    steps: pa.Table  # columns of STEPS; those of SHARED are not needed
    # Only for an episode too long to hold in memory: `steps` is then just its beginning, the rest
    # can be read from here once, and row["num_steps"] counts them all.
    later_steps: Iterable[pa.Table] | None = None
    videos: Mapping[str, bytes] = field(default_factory=dict)  # from a real robot, by camera

    def in_memory(self) -> "StoredEpisode":
        """Fit to be sent to another process."""
        return replace(self, later_steps=self.later_steps and list(self.later_steps))
