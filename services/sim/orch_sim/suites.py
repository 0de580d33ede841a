"""Every suite and task that the server offers. Listing them needs no assets."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from google.protobuf import json_format

from orch_common import identity
from orch_common.errors import BadInputError
from orch_common.v1 import sim_pb2
from orch_sim import libraries
from orch_sim.worlds import robosuite_worlds
from orch_sim.worlds.libero_world import LiberoWorld
from orch_sim.worlds.stored_states import read_states
from orch_sim.worlds.world import World

SETTLE_STEPS = 10
# A user's own tasks get as many episodes as LIBERO's, and as many steps as its longest.
_OWN_EPISODES = 50
_OWN_MAX_STEPS = 520
_LANGUAGE = re.compile(r"^[^;\n]*\(\s*:language\s([^()]*)\)", re.IGNORECASE | re.MULTILINE)

Loader = Callable[[], World]


@dataclass(frozen=True)
class Suite:
    description: sim_pb2.Suite
    loaders: Sequence[Loader]  # one for each task
    digest: str = ""  # of a user's own files, which the server's identity must cover


def all_suites(folders: Sequence[Path] = ()) -> dict[str, Suite]:
    # The orchestrator reads this file too, so that it can plan without starting anything.
    listing = Path(__file__).with_name("suites.json").read_text(encoding="utf-8")
    built_in = json_format.Parse(listing, sim_pb2.SimDescription()).suites
    suites = {each.name: Suite(each, _built_in_loaders(each)) for each in built_in}
    for suite in map(_own_suite, folders):
        name = suite.description.name
        if suites.setdefault(name, suite) is not suite:
            raise BadInputError(
                f"A folder of BDDL tasks names its suite, and {name!r} is taken. Rename the folder."
            )
    return suites


def _built_in_loaders(suite: sim_pb2.Suite) -> list[Loader]:
    if suite.name == "robosuite":
        return [robosuite_worlds.TASKS[task.name] for task in suite.tasks]
    folder = libraries.package_folder("libero") / "libero" / "bddl_files" / suite.name
    return [partial(_load_bddl, folder / f"{task.name}.bddl") for task in suite.tasks]


def _load_bddl(bddl: Path) -> World:
    return LiberoWorld(bddl, _states_file(bddl))


def _states_file(bddl: Path) -> Path | None:
    """Beside the task, or where LIBERO and its variants keep it."""
    folders = [bddl.parent, bddl.parent.parent.parent / "init_files" / bddl.parent.name]
    files = [folder / f"{bddl.stem}.pruned_init" for folder in folders]
    return next((file for file in files if file.is_file()), None)


def _own_suite(folder: Path) -> Suite:
    folder = folder.resolve()
    files = sorted(file for file in folder.glob("*.bddl") if not file.name.startswith("."))
    if not files:
        raise BadInputError(f"{folder} is not a folder that holds .bddl files.")
    tasks = [_own_task(file) for file in files]
    description = sim_pb2.Suite(
        name=folder.name,
        tasks=tasks,
        max_steps=_OWN_MAX_STEPS,
        episodes=min(_OWN_EPISODES, *(task.initial_states or _OWN_EPISODES for task in tasks)),
        settle_steps=SETTLE_STEPS,
    )
    loaders: list[Loader] = [partial(_load_bddl, file) for file in files]
    return Suite(description, loaders, _digest([*files, *filter(None, map(_states_file, files))]))


def _own_task(bddl: Path) -> sim_pb2.Task:
    states = _states_file(bddl)
    count = 0 if states is None else len(read_states(states))
    return sim_pb2.Task(name=bddl.stem, instruction=_instruction(bddl), initial_states=count)


def _instruction(bddl: Path) -> str:
    """Not the file's name, as in LIBERO's own suites: variants keep that and change `:language`."""
    try:
        found = _LANGUAGE.search(bddl.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise BadInputError(f"Cannot read {bddl} as UTF-8 text: {error}") from error
    if not (found and found[1].strip()):
        raise BadInputError(f"{bddl} has no instruction. Add one as (:language ...).")
    return " ".join(found[1].split())


def _digest(files: Sequence[Path]) -> str:
    listed = "\n".join(f"{file.name} {identity.sha256(file)}" for file in files)
    return hashlib.sha256(listed.encode()).hexdigest()[:16]
