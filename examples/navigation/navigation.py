"""A mobile robot in the built-in toy world: orch run examples/navigation/config.json

v2 learns to back out of dead ends. v3 keeps less clearance, and drives into the end of one.
"""

from orch import Decision, Scenario, State

CLEARANCE = 20


def v1(state: State) -> str:
    return _towards_goal(state, CLEARANCE) or "stop"


def v2(state: State) -> str:
    return _towards_goal(state, CLEARANCE) or "reverse"


def v3(state: State) -> Decision:
    action = _towards_goal(state, CLEARANCE - 8) or "reverse"
    return Decision(action, {"model_version": "3.0", "clearance": CLEARANCE - 8})


def _towards_goal(state: State, clearance: float) -> str | None:
    side = state["goal_direction"]
    if side == "forward":
        return "move_forward" if state["front_distance"] >= clearance else None
    return f"turn_{side}" if state[f"{side}_distance"] >= clearance else None


def corridors() -> list[Scenario]:
    walls = {"left_distance": 30, "right_distance": 30, "goal_direction": "forward"}
    return [
        Scenario(f"corridor_{length}", walls | {"front_distance": length}, 8, {"tags": ["easy"]})
        for length in (40, 80)
    ]
