"""A small environment and policies for the SDK's tests."""

import orch
from orch import EvalRunner, Ruleset, Scenario, StepOutcome, require_outcome


class Track:
    """The action moves a cart, and the goal is at 3. `extras[step]` adds to that step's outcome."""

    def __init__(self, extras=None):
        self.extras = extras or {}

    def reset(self, scenario):
        self.position, self.steps = scenario.initial_state["position"], 0
        return {"position": self.position}

    def step(self, action, scenario):
        self.position += action if isinstance(action, int | float) else 1
        self.steps += 1
        arrived = self.position >= 3
        fields = {
            "outcome": "goal" if arrived else "moving",
            "failure_label": "",
            "terminal": arrived,
        }
        return StepOutcome(
            {"position": self.position}, **fields | self.extras.get(self.steps - 1, {})
        )


def forward(state):
    return 1


def still(state):
    return 0


def starts():
    return [Scenario("near", {"position": 2}, 5), Scenario("far", {"position": 0}, 5)]


def evaluate(policies=(forward,), scenarios=None, rules=None, environment=None, **options):
    ruleset = Ruleset(rules or [require_outcome("goal")])
    scenarios = starts() if scenarios is None else scenarios
    runner = EvalRunner(
        policies, scenarios, ruleset=ruleset, environment=environment or Track(), **options
    )
    return runner.run(progress=orch.Progress())


def far(**options):
    """The episode from position 0, which takes three steps forward."""
    return evaluate(**options).episodes[1]
