"""Gives the policy another task's instruction, or none."""

import re
import shutil

from orch.launch.environments import environment
from orch_common.interfaces import Policy
from orch_common.v1 import policy_pb2
from tests.support import ROOT

GOAL = re.compile(r"\(:goal.*", re.DOTALL)
LANGUAGE = re.compile(r"\(:language[^)]*\)")
SCENE = re.compile(r"^[A-Z_]+SCENE\d+_|^")


class Untold(Policy):
    """Passes everything on but the instruction."""

    def __init__(self, policy):
        self._policy = policy

    def describe(self):
        return self._policy.describe()

    def start(self, start):
        blank = policy_pb2.Start()
        blank.CopyFrom(start)
        blank.instruction = ""
        return self._policy.start(blank)


def write_swapped_suite(folder, suite):
    """Each task's own scene and starts, with the instruction and goal of another that fits them."""
    python = environment(ROOT / "services/sim", print)
    libero = next(python.parents[1].glob("lib/*/site-packages/libero/libero"))
    files = sorted((libero / "bddl_files" / suite).glob("*.bddl"))
    folder.mkdir(parents=True)
    for number, own in enumerate(files):
        others = files[number + 1 :] + files[:number]
        text = next(filter(None, (_swapped(own, other) for other in others)), None)
        if text:
            (folder / own.name).write_text(text)
            shutil.copy(libero / "init_files" / suite / f"{own.stem}.pruned_init", folder)
    return folder


def _swapped(own, other):
    text, theirs = own.read_text(), other.read_text()
    goal = GOAL.search(theirs)[0]
    if "akita_black_bowl_2" in text:
        # Every spatial task moves bowl 1. Another fits if bowl 2 stands in its place here.
        fits = _place_of("akita_black_bowl_2", text) == _place_of("akita_black_bowl_1", theirs)
        goal = goal.replace("akita_black_bowl_1", "akita_black_bowl_2")
    else:
        present = all(name in text for name in re.findall(r"\w+?_\d", goal))
        fits = present and SCENE.match(own.stem)[0] == SCENE.match(other.stem)[0]
    instruction = SCENE.sub("", other.stem, count=1).replace("_", " ")
    return LANGUAGE.sub(f"(:language {instruction})", GOAL.sub(goal, text)) if fits else None


def _place_of(name, text):
    return re.search(rf"\((?:On|In) {name} (\w+)\)", text)[1]
