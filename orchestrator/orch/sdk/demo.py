"""A toy navigation world, for trying the SDK without a simulator."""

from typing import Any

from orch_common.environments.contract import Action, Scenario, State, StepOutcome

_SIDES = ("front_distance", "left_distance", "right_distance")
_OTHER_SIDE = {"left": "right", "right": "left"}
_AFTER_ESCAPE = dict(zip(_SIDES, (35, 25, 25), strict=True))
_CORRIDOR = 35  # to either side, after a turn


class DemoRobotEnvironment:
    """The state holds front_distance, left_distance, right_distance and goal_direction.

    Actions are move_forward, turn_left, turn_right, reverse and stop. The goal is reached after the
    scenario's `required_forward_steps` towards it.
    """

    def __init__(self, safe_distance: float = 20.0) -> None:
        self.safe_distance = safe_distance

    def reset(self, scenario: Scenario) -> State:
        self._state = dict(scenario.initial_state)
        self._to_go, self._wasted = int(scenario.metadata.get("required_forward_steps", 2)), 0
        return dict(self._state)

    def step(self, action: Action, scenario: Scenario) -> StepOutcome:
        match action:
            case "move_forward":
                outcome = self._forward()
            case "turn_left" | "turn_right":
                outcome = self._turn(action.removeprefix("turn_"))
            case "reverse":
                outcome = self._reverse()
            case "stop":
                outcome = self._waste(2, "safe_stop", "stuck_after_stop")
            case _:
                outcome = "invalid_action"
        if outcome in ("collision", "invalid_action"):
            return StepOutcome(dict(self._state), outcome, outcome, True)
        self._state |= {
            "previous_action": action,
            "step_count": self._state.get("step_count", 0) + 1,
        }
        stuck = outcome.startswith("stuck")
        return StepOutcome(
            dict(self._state), outcome, "stuck" * stuck, stuck or outcome == "goal_reached"
        )

    def _forward(self) -> str:
        if self._blocked("front_distance"):
            return "collision"
        on_course = self._state.get("goal_direction") == "forward"
        self._advance(8 if on_course else 6)
        if not on_course:
            return self._waste()
        self._to_go -= 1
        return self._gain("progress" if self._to_go > 0 else "goal_reached", {})

    def _turn(self, side: str) -> str:
        if self._blocked(f"{side}_distance"):
            return "collision"
        ahead = float(self._state[f"{side}_distance"])
        self._state |= dict(zip(_SIDES, (ahead, _CORRIDOR, _CORRIDOR), strict=True))
        if self._state.get("goal_direction") == side:
            return self._gain("aligned_turn", {})
        self._state["goal_direction"] = _OTHER_SIDE[side]
        return self._waste()

    def _reverse(self) -> str:
        if all(map(self._blocked, _SIDES)):
            return self._gain("escape_reverse", _AFTER_ESCAPE)
        self._advance(-10)
        return self._waste()

    def _blocked(self, side: str) -> bool:
        return float(self._state[side]) < self.safe_distance

    def _advance(self, distance: float) -> None:
        self._state["front_distance"] = max(float(self._state["front_distance"]) - distance, 0)

    def _gain(self, outcome: str, changes: dict[str, Any]) -> str:
        self._wasted = 0
        self._state |= changes | {"goal_direction": "forward"}
        return outcome

    def _waste(
        self, patience: int = 3, outcome: str = "no_progress", stuck: str = "stuck_no_progress"
    ) -> str:
        self._wasted += 1
        return stuck if self._wasted >= patience else outcome
