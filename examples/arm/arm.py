"""An arm that picks things up: orch run examples/arm/config.json

v2 squeezes according to weight, so it holds the tin. v3 squeezes hard at first, which an egg does
not survive, though the force at the end is the same.
"""

from typing import Any

from orch import Scenario, State, StepOutcome

NEWTONS_PER_KG = 12.0  # the least grip that holds


class Arm:
    """Actions are {"down": metres}, {"grip": newtons} and {"lift": metres}."""

    name = "arm"

    def reset(self, scenario: Scenario) -> State:
        self.state = {**scenario.initial_state, "gap": 0.2, "grip": 0.0, "height": 0.0}
        return self.state

    def step(self, action: dict[str, float], scenario: Scenario) -> StepOutcome:
        state = self.state
        state["gap"] = max(state["gap"] - action.get("down", 0), 0)
        state["grip"] = action.get("grip", state["grip"]) if state["gap"] == 0 else 0.0
        state["height"] += action.get("lift", 0)
        metrics = {"share_of_breaking_force": state["grip"] / state["breaks_at"]}
        if state["height"] and state["grip"] < NEWTONS_PER_KG * state["mass"]:
            return StepOutcome(state, "dropped", "dropped", True, metrics)
        lifted = state["height"] >= 0.15
        return StepOutcome(state, "lifted" if lifted else "moving", "", lifted, metrics)


def _pick(state: State, first_grip: float, grip: float) -> dict[str, Any]:
    if state["gap"] > 0:
        return {"action": {"down": 0.1}}
    if not state["grip"]:
        return {"action": {"grip": first_grip}, "confidence": 0.9}
    return {"action": {"grip": grip, "lift": 0.05}}


def v1(state: State) -> dict[str, Any]:
    return _pick(state, 4, 4)


def v2(state: State) -> dict[str, Any]:
    return _pick(state, 15 * state["mass"], 15 * state["mass"])


def v3(state: State) -> dict[str, Any]:
    return _pick(state, 9, 15 * state["mass"])
