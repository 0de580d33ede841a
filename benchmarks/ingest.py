"""Rows a second and peak memory of `orch ingest`, beside LeRobot's loader on the same dataset.

Time is processor time, summed over threads, so that other load on the machine matters little.

Usage: python benchmarks/ingest.py [EPISODES ...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

STEPS = 200
WIDTHS = {"action": 7, "observation.state": 8}
INDICES = ("frame_index", "episode_index", "index", "task_index")
# LeRobot reads at a steady rate, so it is timed on the first rows, once it has opened the dataset.
SAMPLE_ROWS = 10_000
BATCH_ROWS = 1000


def write_dataset(root: Path, episodes: int) -> None:
    """In one data file of one row group, which is the hardest layout to stream."""
    from orch.datasets.lerobot_writer import tasks_table

    index, random = np.arange(episodes * STEPS), np.random.default_rng(0)
    episode, frame = np.divmod(index, STEPS)
    rows = {
        key: pa.FixedSizeListArray.from_arrays(random.random(len(index) * width, "f4"), width)
        for key, width in WIDTHS.items()
    }
    rows |= {"timestamp": (frame / 20).astype("f4")}
    rows |= zip(INDICES, (frame, episode, index, episode % 10), strict=True)
    starts, zeros = index[::STEPS], [0] * episodes
    listed = {"episode_index": episode[::STEPS], "length": [STEPS] * episodes}
    listed |= {"dataset_from_index": starts, "dataset_to_index": starts + STEPS}
    listed |= {"data/chunk_index": zeros, "data/file_index": zeros}
    texts = [f"pick up object {n} and place it in the basket" for n in range(10)]
    tables = {
        "data/chunk-000/file-000.parquet": pa.table(rows),
        "meta/episodes/chunk-000/file-000.parquet": pa.table(listed),
        "meta/tasks.parquet": tasks_table(texts),
    }
    for name, table in tables.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, root / name, row_group_size=len(table))
    (root / "meta/info.json").write_text(json.dumps(info(episodes)))


def info(episodes: int) -> dict[str, object]:
    features = {key: ("float32", width) for key, width in (WIDTHS | {"timestamp": 1}).items()}
    features |= dict.fromkeys(INDICES, ("int64", 1))
    return {
        "codebase_version": "v3.0",
        "fps": 20,
        "total_episodes": episodes,
        "total_frames": episodes * STEPS,
        "total_tasks": 10,
        "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "features": {
            k: {"dtype": d, "shape": [w], "names": None} for k, (d, w) in features.items()
        },
    }


def time_lerobot(root: Path) -> None:
    """Runs in LeRobot's environment. Its imports are not timed."""
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    began = time.process_time()
    dataset = LeRobotDataset("local/benchmark", root)
    opening_s, count = time.process_time() - began, min(SAMPLE_ROWS, len(dataset))
    batches = [list(range(n, min(n + BATCH_ROWS, count))) for n in range(0, count, BATCH_ROWS)]
    ways = {
        "dataset[i]": (count, lambda: [dataset[n] for n in range(count)]),
        "in batches": (count, lambda: [dataset.__getitems__(each) for each in batches]),
        "hf_dataset as numpy": (len(dataset), lambda: dataset.hf_dataset.with_format("numpy")[:]),
    }
    for name, (rows, read) in ways.items():
        began = time.process_time()
        read()
        total_s = opening_s + (time.process_time() - began) * len(dataset) / rows
        print(f"  LeRobot, {name}: {len(dataset) / total_s:,.0f} rows/s", flush=True)


def run(*command: object, home: Path) -> tuple[float, float]:
    """Processor seconds, and peak resident memory in MB."""
    variables = os.environ | {"HF_HOME": str(home), "HF_HUB_OFFLINE": "1"}
    process = subprocess.Popen(list(map(str, command)), env=variables)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def compare(episodes: int, scratch: Path) -> None:
    from orch.launch.environments import environment

    root, rows = scratch / "dataset", episodes * STEPS
    print(f"{episodes:,} episodes, {rows:,} rows", flush=True)
    # In a process of its own, since a child's peak memory starts from its parent's.
    run(sys.executable, __file__, "--write", root, episodes, home=scratch)
    ingest = ("-m", "orch", "ingest", "--input", root, "--out", scratch / "run")
    seconds, peak_mb = run(sys.executable, *ingest, home=scratch)
    print(
        f"  orch ingest: {seconds:.1f} s, {rows / seconds:,.0f} rows/s, {peak_mb:.0f} MB",
        flush=True,
    )
    python = environment(Path(__file__).parents[1] / "tests/envs/lerobot", print)
    run(python, "-P", __file__, "--lerobot", root, home=scratch)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", root, episodes]:
            write_dataset(Path(root), int(episodes))
        case ["--lerobot", root]:
            time_lerobot(Path(root))
        case sizes:
            for size in sizes or ["1000", "10000"]:
                with tempfile.TemporaryDirectory() as scratch:
                    compare(int(size), Path(scratch))
