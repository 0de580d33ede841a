"""The launch options that choose a Gymnasium environment or a MuJoCo XML world."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from orch_common.errors import BadInputError
from orch_common.interfaces import Sim

_GYMNASIUM_ONLY = {"kwargs", "success_return"}
_MJCF_ONLY = {"goal", "tolerance", "noise", "substeps"}


@dataclass(frozen=True)
class EnvironmentOptions:
    """GymnasiumSim and MjcfSim say what they mean."""

    gymnasium: str | None = None
    kwargs: Mapping[str, Any] | None = None
    success_return: float | None = None
    mjcf: Path | None = None
    goal: tuple[str, ...] | None = None
    tolerance: float | None = None
    noise: float | None = None
    substeps: int | None = None
    instruction: str | None = None

    def environment_sim(self, open_gl: Callable[[], object] | None = None) -> Sim | None:
        """None if none of these options was given."""
        from orch_common.environments.gymnasium_sim import GymnasiumSim
        from orch_common.environments.mjcf_sim import MjcfSim

        values = {each.name: getattr(self, each.name) for each in fields(EnvironmentOptions)}
        given = {name: value for name, value in values.items() if value is not None}
        if self.gymnasium and not given.keys() & {"mjcf", *_MJCF_ONLY}:
            return GymnasiumSim(given.pop("gymnasium"), **given)
        if self.mjcf and not given.keys() & {"gymnasium", *_GYMNASIUM_ONLY}:
            return MjcfSim(given.pop("mjcf"), open_gl=open_gl, **given)
        if given:
            raise BadInputError(
                f"With the options {', '.join(given)}: give either gymnasium=ID (with "
                f"{', '.join(sorted(_GYMNASIUM_ONLY))}) or mjcf=FILE (with "
                f"{', '.join(sorted(_MJCF_ONLY))})."
            )
        return None
