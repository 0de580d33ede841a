"""How long `explain` and `report` take as a run grows.

    python -m benchmarks.explain_speed SOURCE_RUN FOLDER

The episodes of SOURCE_RUN, a real sweep, are copied under new ids into runs of each size.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import orch
from orch.present.report.text import markdown_table
from orch.store import index, schema
from orch.store.reader import MANIFEST, Run

COMMANDS = {"explain": [], "report": ["--no-video"]}
GROUPS_IN_AN_INDEX_FILE = 128  # as a sweep writes them
# Episodes in all, and in one file. A slow policy gives a file to each; a quick one, several.
SIZES = [(2000, 1), (2000, 5), (20000, 5)]


def grow(source: Run, folder: Path, size: int, in_a_file: int) -> None:
    """Steps are hard links, since 20,000 real episodes take gigabytes. Only their ids are wrong."""
    episodes = list(source.each_episode())
    groups = [episodes[at : at + in_a_file] for at in range(0, len(episodes), in_a_file)]
    tables = [pa.Table.from_pylist([e.row for e in group], schema.EPISODES) for group in groups]
    for table in ("episodes", "steps", index.FOLDER):
        (folder / table).mkdir(parents=True)
    copies = []
    for number in range(size // in_a_file):
        name, original = f"{number:08d}.parquet", number % len(groups)
        rows = renamed(tables[original], number * in_a_file)
        pq.write_table(rows, folder / "episodes" / name, compression="zstd")
        copies.append(index.copy_of(rows, folder / "episodes" / name))
        if number == original:
            steps = pa.concat_tables(each.steps for each in groups[number])
            pq.write_table(steps, folder / "steps" / name, compression="zstd")
        else:
            os.link(folder / "steps" / f"{original:08d}.parquet", folder / "steps" / name)
    for at in range(0, len(copies), GROUPS_IN_AN_INDEX_FILE):
        indexed = pa.concat_tables(copies[at : at + GROUPS_IN_AN_INDEX_FILE])
        pq.write_table(indexed, folder / index.FOLDER / f"{at}.parquet", compression="zstd")
    shutil.copy(source.path / MANIFEST, folder)


def renamed(rows: pa.Table, first: int) -> pa.Table:
    ids = pa.array([f"copy/{first + at}" for at in range(len(rows))])
    for name in ("episode_id", "trajectory_hash"):
        rows = rows.set_column(rows.column_names.index(name), name, ids)
    return rows


def timings(run: Path) -> list[str]:
    seconds = []
    for command, flags in COMMANDS.items():
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "orch", command, run, *flags], check=True, capture_output=True
        )
        seconds.append(time.perf_counter() - began)
    for call in (lambda: orch.explain(run), lambda: orch.report(run, videos=0)):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return [f"{each:.1f}" for each in seconds]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    table = []
    for size, in_a_file in SIZES:
        run = arguments.folder / f"{size}-{in_a_file}"
        if not run.exists():
            grow(Run(arguments.source), run, size, in_a_file)
        table.append([size, in_a_file, *timings(run)])
    calls = [">orch explain", ">orch report", ">orch.explain()", ">orch.report()"]
    print(markdown_table([">episodes", ">in a file", *calls], table))
