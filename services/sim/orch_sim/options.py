"""The server's launch options."""

from dataclasses import dataclass
from pathlib import Path

from orch_common.environments.options import EnvironmentOptions
from orch_common.errors import BadInputError
from orch_common.interfaces import Sim


@dataclass(frozen=True)
class Options(EnvironmentOptions):
    # Worker processes; 0 for one on each usable core, as far as memory allows.
    workers: int = 0
    # Folders of a user's own BDDL tasks. Each becomes a suite named after it.
    bddl: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if self.workers < 0:
            raise BadInputError(f"The option 'workers' must be 0 or more, not {self.workers}.")
        if self.bddl and not self.serves_libero:
            raise BadInputError("The option 'bddl' cannot be used with 'gymnasium' or 'mjcf'.")

    @property
    def serves_libero(self) -> bool:
        return not (self.gymnasium or self.mjcf)


def build_sim(options: Options) -> Sim:
    """Only workers call this, so the process that serves gRPC never loads MuJoCo."""
    from orch_sim.drawing.context import open_gl

    if (environment := options.environment_sim(open_gl)) is not None:
        return environment
    from orch_sim.sim import PandaSim

    return PandaSim(options.bddl)
