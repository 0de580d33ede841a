"""The types of `orch_common` that users of `orch` need."""

from orch_common.adapter import PolicyInput
from orch_common.audio import Audio
from orch_common.errors import BadInputError, OrchError, SetupError
from orch_common.interfaces import Policy, PolicyEpisode, Sim, SimEpisode
from orch_common.records import Chunk
from orch_common.speech import Recogniser, Speaker, Transcript

__all__ = [
    "Audio",
    "BadInputError",
    "Chunk",
    "OrchError",
    "Policy",
    "PolicyEpisode",
    "PolicyInput",
    "Recogniser",
    "SetupError",
    "Sim",
    "SimEpisode",
    "Speaker",
    "Transcript",
]
