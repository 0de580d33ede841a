"""Runs with chosen outcomes, written through the real store."""

import pyarrow as pa

from orch.analyse.labels import VERSION
from orch.plan.episodes import Plan, PlannedTask, Protocol
from orch.store.manifest import Manifest
from orch.store.rollouts import identity_columns
from orch.store.schema import VECTOR, StoredEpisode
from orch.store.writer import RunWriter

STATUSES = {"+": "success", "-": "failure", "E": "error", "V": "void", "?": "unknown"}


def make_plan(policies, tasks, episodes, name="task {}"):
    planned = [PlannedTask("toy", n, name.format(n), "", 10, 0, 0, episodes) for n in range(tasks)]
    return Plan(tuple(policies), tuple(planned))


def make_row(episode, mark):
    start = f"{episode.task.task_id}/{episode.init_index}"
    return identity_columns(episode) | {
        "status": STATUSES[mark],
        "success": {"+": True, "-": False}.get(mark),
        "error": "it broke" if mark == "E" else None,
        "start_hash": start,
        "trajectory_hash": f"{start}{episode.policy}",
        "terminal_failure": "no_grasp" if mark == "-" else None,
        "labeller_version": VERSION,
    }


def write_run(path, outcomes, *, seed=7, name="task {}", change=None, actions=None):
    """`outcomes` gives each policy a word for each task, and a word has a mark for each episode.

    A dot is an episode that did not run. `change(episode)` gives other values for its row.
    """
    words = {policy: text.split() for policy, text in outcomes.items()}
    first = next(iter(words.values()))
    plan = make_plan(words, len(first), len(first[0]), name)
    with RunWriter(path, Manifest(plan=plan, protocol=Protocol(seed))) as writer:
        for episode in plan.episodes(seed):
            mark = words[episode.policy][episode.task.task_id][episode.init_index]
            if mark != ".":
                row = make_row(episode, mark) | (change(episode) if change else {})
                taken = pa.array(actions(episode) if actions else [[0.0]], VECTOR)
                writer.add(StoredEpisode(row, pa.table({"action": taken})))
    return path
