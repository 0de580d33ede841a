"""Trains two small networks to imitate a navigation policy, and evaluates them. It needs torch.

python examples/pytorch/train_and_compare.py

The second network's data has no dead ends. It fits its data just as well, and fails in them.
"""

import random
import sys
from typing import Any

import torch

from orch import EvalRunner, Scenario, State

ACTIONS = ["move_forward", "turn_left", "turn_right", "reverse"]
DIRECTIONS = ["forward", "left", "right"]
SIDES = ["front_distance", "left_distance", "right_distance"]


def teacher(state: State) -> str:
    way = DIRECTIONS.index(state["goal_direction"])
    return ACTIONS[way] if state[SIDES[way]] >= 20 else "reverse"


def random_state(rng: random.Random, dead_end: bool) -> State:
    distances = {side: rng.uniform(*((4, 14) if dead_end else (32, 80))) for side in SIDES}
    return {**distances, "goal_direction": rng.choice(DIRECTIONS)}


def features(state: State) -> list[float]:
    goal = [float(state["goal_direction"] == each) for each in DIRECTIONS]
    return [*(state[side] / 20 - 1 for side in SIDES), *goal]


class Network:
    def __init__(self, version: str, states: list[State]) -> None:
        torch.manual_seed(0)
        self.version = version
        layers = torch.nn.Linear(6, 32), torch.nn.ReLU(), torch.nn.Linear(32, len(ACTIONS))
        self.model = torch.nn.Sequential(*layers)
        inputs = torch.tensor([features(state) for state in states])
        targets = torch.tensor([ACTIONS.index(teacher(state)) for state in states])
        optimiser = torch.optim.SGD(self.model.parameters(), lr=0.2, momentum=0.9)
        for _ in range(300):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self.model(inputs), targets).backward()
            optimiser.step()

    def decide(self, state: State) -> dict[str, Any]:
        with torch.no_grad():
            logits = self.model(torch.tensor(features(state)))
        chances = logits.softmax(0)
        action = ACTIONS[int(chances.argmax())]
        return {
            "action": action,
            "logits": logits,
            "probabilities": chances,
            "confidence": chances.max(),
        }


def main(folder: str = "runs/pytorch") -> None:
    rng = random.Random(0)
    open_floor = [random_state(rng, dead_end=False) for _ in range(400)]
    dead_ends = [random_state(rng, dead_end=True) for _ in range(100)]
    policies = [Network("all_data", open_floor + dead_ends), Network("no_dead_ends", open_floor)]
    scenarios = [
        Scenario(f"{kind}_{n}", random_state(rng, kind == "dead_end"), 8, {"scenario_type": kind})
        for kind in ("open", "dead_end")
        for n in range(20)
    ]
    report = EvalRunner(policies, scenarios).run()
    report.save(folder)
    for group, summaries in report.grouped_metrics.items():
        print(group, {policy: each["success_rate"] for policy, each in summaries.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
