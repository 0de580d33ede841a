"""Serves an environment from the Python that has its packages."""

from orch_common.environments.options import EnvironmentOptions
from orch_common.errors import BadInputError
from orch_common.launch import launch
from orch_common.servicers import SimServicer


def build(options: EnvironmentOptions) -> SimServicer:
    if (sim := options.environment_sim()) is None:
        raise BadInputError("Give --option gymnasium=ID or --option mjcf=FILE.")
    return SimServicer(sim)


if __name__ == "__main__":
    launch(SimServicer, build, EnvironmentOptions)
