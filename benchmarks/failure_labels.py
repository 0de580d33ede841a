"""How often the labeller names a fault that was injected on purpose.

    python -m benchmarks.failure_labels FOLDER [--set tuning]

Episodes are recorded into FOLDER once, and labelled afresh on every call.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orch
from orch.analyse.labels import Labeller
from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.present.report.text import markdown_table
from orch.present.terminal import TerminalProgress
from orch.store.reader import Run
from tests.explain import injection


class Starts(NamedTuple):
    tasks: dict[str, str]
    first: int
    # Episodes a task.
    faulty: int
    clean: int


SUITES = ("libero_object", "libero_goal", "libero_10")
SETS = {
    "tuning": Starts(dict.fromkeys(SUITES, "0,2,4,6,8") | {"robosuite": "0,2,4"}, 0, 4, 1),
    "held-out": Starts(dict.fromkeys(SUITES, "1,3,5,7,9") | {"robosuite": "1,3,5"}, 20, 12, 3),
}
# Every other kind of episode is recorded on robosuite, which is the quickest to draw.
RECORDED_ON = {"faulty": [*SUITES, "robosuite"], "clean": ["libero_object", "libero_goal"]}
SIM_FAULTS = ("blank_frames", "frozen_frames", "bad_start")
# Frames and starts are judged early, so these episodes are cut short.
SHORT_STEPS = 30


def record(folder: Path, starts: Starts) -> None:
    progress = TerminalProgress()
    with Servers(progress) as servers:
        sim = servers.sim(Target("service", "sim"), workers=1)
        clean, faulty, dropper = (
            servers.policy(Target("service", "scripted", options={"fault": faults}))
            for faults in ("", ",".join(injection.POLICY_FAULTS), "drops")
        )
        servers.wait()
        leaky, watching = injection.LeakyReset(sim, dropper), injection.Watching(clean)
        short = {"episodes": 2, "max_steps": SHORT_STEPS}
        drawn = short | {"policy": watching}
        kinds: dict[str, dict[str, Any]] = {
            "faulty": {
                "sim": injection.Impatient(sim),
                "policy": faulty,
                "episodes": starts.faulty,
            },
            "clean": {"sim": sim, "policy": clean, "episodes": starts.clean},
            "blank_frames": {"sim": injection.BrokenCamera(sim, True), **drawn},
            "bad_start": {"sim": leaky, "policy": clean, **short},
            "frozen_frames": {"sim": injection.BrokenCamera(sim, False), **drawn},
            "good_frames": {"sim": sim, **drawn},
        }
        for kind, settings in kinds.items():
            for suite in RECORDED_ON.get(kind, ["robosuite"]):
                tasks = starts.tasks[suite]
                if not (done := folder / kind / f"{suite}.done").exists():
                    where = {"suite": suite, "tasks": tasks, "first_episode": starts.first}
                    orch.sweep(
                        out=done.with_suffix(""), resume=True, workers=1, **where, **settings
                    )
                    done.write_text(" ".join(str(t) for s, t, _ in leaky.intact if s == suite))


def labelled(folder: Path) -> Iterator[tuple[str | None, dict[str, Any]]]:
    """Each episode's row, with what was injected; None if the task gave the fault no chance."""
    for done in sorted(folder.glob("*/*.done")):
        run, kind = Run(done.with_suffix("")), done.parent.name
        labeller = Labeller(run.manifest)
        for episode in run.each_episode():
            labeller.label(episode)
            if kind == "faulty":
                yield injection.fired(episode), episode.row
            elif kind == "bad_start" and str(episode.row["task_id"]) in done.read_text().split():
                yield None, episode.row
            else:
                yield kind, episode.row


def has_no_effect(fault: str, row: dict[str, Any]) -> bool:
    """A success has no cause to name, and a drawer can be pushed with any gripper."""
    visible = (*SIM_FAULTS, "saturated", "near_zero", "drops_and_recovers")
    return bool(row["success"]) and fault not in visible


def show(episodes: list[tuple[str | None, dict[str, Any]]]) -> None:
    truths = injection.POLICY_FAULTS | {fault: fault for fault in SIM_FAULTS}
    injected = [(fault, row) for fault, row in episodes if fault and fault in truths]
    counts = Counter(
        (fault, injection.label_of(row)) for fault, row in injected if not has_no_effect(fault, row)
    )
    table = []
    for fault, truth in truths.items():
        given = {label: count for (own, label), count in counts.most_common() if own == fault}
        others = ", ".join(f"{label} {count}" for label, count in given.items() if label != truth)
        table.append([fault, truth, sum(given.values()), given.get(truth, 0), others])
    print(markdown_table(["injected", "right label", ">episodes", ">right", "labelled as"], table))
    right = sum(count for (fault, label), count in counts.items() if label == truths[fault])
    print(f"\n{right} of {counts.total()} right ({right / counts.total():.1%}).")
    print(f"{len(injected) - counts.total()} more succeeded despite the fault.")
    show_false_alarms(episodes)


def show_false_alarms(episodes: list[tuple[str | None, dict[str, Any]]]) -> None:
    clean = [row for kind, row in episodes if kind == "clean" and row["success"]]
    alarms = sum(
        bool(row["harness_faults"] or {"drop", "re_grasp"} & {e["kind"] for e in row["events"]})
        for row in clean
    )
    print(f"{alarms} of {len(clean)} clean successes show a drop, a re-grasp or a harness fault.")
    filmed = [bool(row["harness_faults"]) for kind, row in episodes if kind == "good_frames"]
    print(f"{sum(filmed)} of {len(filmed)} episodes with a working camera show a harness fault.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=SETS, default="held-out")
    arguments = parser.parse_args()
    record(arguments.folder / arguments.set, SETS[arguments.set])
    show(list(labelled(arguments.folder / arguments.set)))
