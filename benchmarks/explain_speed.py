"""How long `explain` and `report` take as a run grows.

    python -m benchmarks.explain_speed SOURCE_RUN FOLDER

The episodes of SOURCE_RUN, a real sweep, are copied under new ids into runs of each size.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import orch
from orch.analyse.labels import Labeller
from orch.present.report.text import markdown_table
from orch.store import schema
from orch.store.reader import MANIFEST, Run
from orch.store.schema import StoredEpisode

COMMANDS = {"explain": [], "report": ["--no-video"]}


def grow(source: Run, folder: Path, size: int, in_a_file: int) -> None:
    """Steps are hard links, since 20,000 real episodes take gigabytes. Only their ids are wrong."""
    episodes, labeller = list(source.each_episode()), Labeller(source.manifest)
    for episode in episodes:
        labeller.label(episode)
    groups = [episodes[at : at + in_a_file] for at in range(0, len(episodes), in_a_file)]
    for table in ("episodes", "steps"):
        (folder / table).mkdir(parents=True)
    for number, group in zip(range(size // in_a_file), itertools.cycle(groups)):
        rows = [renamed(each, number * in_a_file + at) for at, each in enumerate(group)]
        name, steps = f"{number:08d}.parquet", folder / "steps"
        pq.write_table(pa.Table.from_pylist(rows, schema.EPISODES), folder / "episodes" / name)
        if number < len(groups):
            pq.write_table(pa.concat_tables(each.steps for each in group), steps / name)
        else:
            os.link(steps / f"{number % len(groups):08d}.parquet", steps / name)
    shutil.copy(source.path / MANIFEST, folder)


def renamed(episode: StoredEpisode, index: int) -> dict[str, object]:
    own = f"{episode.row['episode_id']}/{index}"
    return episode.row | {"episode_id": own, "trajectory_hash": own, "init_index": index}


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
    parser.add_argument("--sizes", type=int, nargs="+", default=[2000, 20000])
    parser.add_argument("--in-a-file", type=int, nargs="+", default=[1, 4])
    arguments = parser.parse_args()
    table = []
    for size, in_a_file in itertools.product(arguments.sizes, arguments.in_a_file):
        run = arguments.folder / f"{size}-{in_a_file}"
        if not run.exists():
            grow(Run(arguments.source), run, size, in_a_file)
        table.append([size, in_a_file, *timings(run)])
    calls = [">orch explain", ">orch report", ">orch.explain()", ">orch.report()"]
    print(markdown_table([">episodes", ">in a file", *calls], table))
