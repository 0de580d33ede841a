"""A drone that lands in gusts: python examples/drone/drone.py

The wind is random, so each scenario is repeated, and the verdict is statistical. v2 steers against
the wind. v3 also comes down faster, and now and then lands too hard.
"""

import sys
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orch import EvalRunner, Ruleset, Scenario, State, StepOutcome, forbid_failure, require_outcome

SECONDS_A_STEP = 0.2
PAD_RADIUS = 0.5  # metres
SAFE_SINK = 1.5  # metres a second


class Drone:
    """The action is the wanted velocity: sideways, and up."""

    def reset(self, scenario: Scenario) -> State:
        self.gusts = np.random.default_rng(scenario.metadata["seed"])
        self.position = np.array([1.0, 4.0])
        return {"position": self.position}

    def step(self, action: NDArray[np.float64], scenario: Scenario) -> StepOutcome:
        wind = scenario.initial_state["wind"]
        velocity = action + self.gusts.normal([wind, 0], 0.1 + 0.15 * wind)
        self.position = self.position + SECONDS_A_STEP * velocity
        state, metrics = {"position": self.position}, {"sink_rate": -velocity[1]}
        if self.position[1] > 0:
            return StepOutcome(state, "flying", "", False, metrics)
        missed, hard = abs(self.position[0]) > PAD_RADIUS, -velocity[1] > SAFE_SINK
        failure = "missed_pad" if missed else "hard_landing" if hard else ""
        return StepOutcome(state, "landed", failure, True, metrics)


@dataclass
class Pilot:
    version: str
    steering: float
    sink: float

    def decide(self, state: State) -> NDArray[np.float64]:
        return np.array([-self.steering * state["position"][0], -self.sink])


def main(folder: str = "runs/drone") -> None:
    report = EvalRunner(
        policies=[Pilot("v1", 1.5, 0.8), Pilot("v2", 4.0, 0.8), Pilot("v3", 4.0, 1.3)],
        scenarios=[Scenario(f"wind_{wind}", {"wind": wind}, 60) for wind in (0.0, 0.5, 1.0)],
        environment=Drone(),
        ruleset=Ruleset(
            [require_outcome("landed"), *map(forbid_failure, ["missed_pad", "hard_landing"])]
        ),
        baseline_policy="v2",
        repeats=50,
    ).run()
    report.save(folder)
    for each in report.leaderboard.comparisons:
        print(f"{each.candidate.name} against v2: {each.verdict}, with failures {each.causes}")


if __name__ == "__main__":
    main(*sys.argv[1:])
