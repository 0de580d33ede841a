"""The conditions that every speech sweep runs, and the names of the others."""

from collections.abc import Sequence

from orch.plan.episodes import CONTROLS, TRUE_TEXT
from orch.speech.words import words

CLEAN = "clean"
UNSPOKEN = (TRUE_TEXT, *CONTROLS)
# For a suite that has no other instruction to offer.
_UNRELATED = "wave to the camera"


def condition_name(perturbation: str, voice: str, recogniser: str) -> str:
    return f"{perturbation}@{voice}@{recogniser}"


def wrong_instruction(suite: Sequence[str], task_id: int) -> str:
    """The next different one in the whole suite, whichever of its tasks are being run."""
    others = (*suite[task_id + 1 :], *suite[:task_id])
    own = words(suite[task_id])
    return next((text for text in others if words(text) not in (own, ())), _UNRELATED)
