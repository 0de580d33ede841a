"""The types of `orch_common` that users of `orch` need."""

from orch_common.adapter import PolicyInput
from orch_common.errors import BadInputError, OrchError, SetupError
from orch_common.interfaces import Policy, PolicyEpisode, Sim, SimEpisode
from orch_common.records import Chunk

__all__ = [
    "BadInputError",
    "Chunk",
    "OrchError",
    "Policy",
    "PolicyEpisode",
    "PolicyInput",
    "SetupError",
    "Sim",
    "SimEpisode",
]
