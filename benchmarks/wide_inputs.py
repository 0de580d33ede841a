"""The inputs that benchmarks/wide.py times commands on, each built once in a folder.

Usage: python -m benchmarks.wide_inputs FOLDER NAME...
"""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import orch
from benchmarks.ingest import write_dataset
from orch import Scenario, State, StepOutcome
from orch.store import index, schema
from orch.store.reader import MANIFEST, Run
from orch_common.v1 import sim_pb2
from tests.toy import LineSim

GROUPS_IN_AN_INDEX_FILE = 128  # as a sweep writes them
LIBERO = {"suite": "libero_object", "tasks": "0-1", "max_steps": 180}


class Line(LineSim):
    """The tests' toy simulator, with two tasks of any number of starts."""

    def describe(self) -> sim_pb2.SimDescription:
        description = super().describe()
        del description.suites[0].tasks[2:]
        for task in description.suites[0].tasks:
            task.initial_states = 0
        return description


class Counter:
    """The least that an SDK environment can do."""

    def reset(self, scenario: Scenario) -> State:
        self.position = 0
        return {"position": 0}

    def step(self, action: int, scenario: Scenario) -> StepOutcome:
        self.position += action
        done = self.position >= scenario.max_steps
        metrics = {"share": self.position / scenario.max_steps}
        return StepOutcome({"position": self.position}, "goal" if done else "on", "", done, metrics)


def forward(state: State) -> int:
    return 1


def config(scenarios: int, steps: int, folder: Path) -> None:
    listed = [
        {"name": f"s{n}", "initial_state": {"n": n}, "max_steps": steps} for n in range(scenarios)
    ]
    rules = [
        {"type": "require_outcome", "outcome": "goal"},
        {"type": "require_metric", "metric": "share", "operator": "<=", "value": 1},
    ]
    settings = {
        "policies": [{"path": "benchmarks.wide_inputs:forward"}],
        "environment": {"path": "benchmarks.wide_inputs:Counter"},
        "scenario_sources": [{"type": "json", "path": "scenarios.json"}],
        "ruleset": {"rules": rules},
    }
    folder.mkdir()
    (folder / "scenarios.json").write_text(json.dumps({"scenarios": listed}))
    (folder / "config.json").write_text(json.dumps(settings))


def libero(folder: Path) -> None:
    orch.sweep(orch.Progress(), policy=["scripted", "random"], episodes=2, out=folder, **LIBERO)


def spoken(folder: Path) -> None:
    speech = {"speech": "additive_noise:snr_db=-12", "voice": "tone", "asr": "tone"}
    orch.sweep(orch.Progress(), episodes=1, out=folder, **speech, **LIBERO)


def grown(source: str, times: int, in_a_file: int, folder: Path) -> None:
    """A real run's episodes many times over, as further starts of the same tasks.

    Steps are hard links, since they would take gigabytes. So their shared columns repeat.
    """
    run = Run(built(folder.parent, source))
    episodes, plan = list(run.each_episode()), run.manifest.plan
    groups = [episodes[at : at + in_a_file] for at in range(0, len(episodes), in_a_file)]
    tables = [pa.Table.from_pylist([e.row for e in group], schema.EPISODES) for group in groups]
    for table in ("episodes", "steps", index.FOLDER):
        (folder / table).mkdir(parents=True)
    copies = []
    for number in range(times * len(groups)):
        name, (turn, original) = f"{number:08d}.parquet", divmod(number, len(groups))
        rows = renamed(tables[original], turn, plan.tasks[0].episodes)
        pq.write_table(rows, folder / "episodes" / name, compression="zstd")
        copies.append(index.copy_of(rows, folder / "episodes" / name))
        if turn:
            os.link(folder / "steps" / f"{original:08d}.parquet", folder / "steps" / name)
        else:
            steps = pa.concat_tables(each.steps for each in groups[number])
            pq.write_table(steps, folder / "steps" / name, compression="zstd")
        if len(copies) == GROUPS_IN_AN_INDEX_FILE or number == times * len(groups) - 1:
            indexed, copies = pa.concat_tables(copies), []
            pq.write_table(indexed, folder / index.FOLDER / name, compression="zstd")
    tasks = tuple(replace(task, episodes=times * task.episodes) for task in plan.tasks)
    manifest = run.manifest.model_copy(update={"plan": replace(plan, tasks=tasks)})
    (folder / MANIFEST).write_text(manifest.model_dump_json())


def renamed(rows: pa.Table, turn: int, starts: int) -> pa.Table:
    columns = {"init_index": pc.add(rows["init_index"], turn * starts)}
    for name in ("episode_id", "start_hash", "trajectory_hash"):
        columns[name] = pc.binary_join_element_wise(rows[name], str(turn or ""), "")
    return pa.table({name: columns.get(name, rows[name]) for name in rows.column_names})


def long_run(folder: Path) -> None:
    orch.run_config(built(folder.parent, "long_config") / "config.json", folder)


BUILDERS: dict[str, Callable[[Path], object]] = {
    "libero": libero,
    "many_files": partial(grown, "libero", 250, 1),
    "many_episodes": partial(grown, "libero", 2500, 8),
    "spoken": spoken,
    "many_spoken": partial(grown, "spoken", 500, 10),
    "short_config": partial(config, 20_000, 5),
    "long_config": partial(config, 1, 200_000),
    "long_run": long_run,
    "dataset": partial(write_dataset, episodes=10),
    "large_dataset": partial(write_dataset, episodes=5000),
}


def built(folder: Path, name: str) -> Path:
    if not (folder / name).exists():
        unfinished = folder / f"{name}.partial"
        shutil.rmtree(unfinished, ignore_errors=True)
        BUILDERS[name](unfinished)
        unfinished.rename(folder / name)
    return folder / name


if __name__ == "__main__":
    for wanted in sys.argv[2:]:
        built(Path(sys.argv[1]), wanted)
