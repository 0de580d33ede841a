"""A welding torch that follows a seam: orch run examples/welding/config.yaml

v2 slows down on thick plate, so it fuses it. v3 saves time with more current, and overheats thin
sheet.
"""

from orch import EpisodeContext, RuleResult, Scenario, State, StepOutcome

SEAM_MM = 60


class Welder:
    """The action is (current in amperes, travel in millimetres a step)."""

    def __init__(self, ambient: float) -> None:
        self.ambient = ambient

    def reset(self, scenario: Scenario) -> State:
        self.state = {**scenario.initial_state, "welded": 0.0, "temperature": self.ambient}
        return dict(self.state)

    def step(self, action: tuple[float, float], scenario: Scenario) -> StepOutcome:
        (current, travel), state = action, self.state
        state["welded"] += travel
        state["temperature"] += 0.5 * (
            self.ambient + 8 * current / state["thickness"] - state["temperature"]
        )
        metrics = {
            "temperature": state["temperature"],
            "fusion": current / travel / state["thickness"],
        }
        done = state["welded"] >= SEAM_MM
        return StepOutcome(dict(state), "seam_done" if done else "welding", "", done, metrics)


def fused_throughout(episode: EpisodeContext) -> RuleResult:
    for log in episode.logs:
        if log.metrics["fusion"] < 4:
            return RuleResult("lack_of_fusion", False, f"At {log.state['welded']} mm.", log.step)
    return RuleResult("lack_of_fusion", True)


def v1(state: State) -> tuple[float, float]:
    return 100, 6


def v2(state: State) -> tuple[float, float]:
    return 100, min(6, 24 / state["thickness"])


def v3(state: State) -> tuple[float, float]:
    return 150, min(9, 36 / state["thickness"])


plates = [
    Scenario(f"{kind}_{thickness}mm", {"thickness": thickness}, 30, {"scenario_type": kind})
    for kind, thickness in [("sheet", 1.5), ("sheet", 3), ("plate", 6), ("plate", 10)]
]
