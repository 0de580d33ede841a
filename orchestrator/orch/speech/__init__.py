"""Turns each instruction into what a recogniser hears of it, before the run.

Slow and optional libraries are imported where they are used, so that planning needs none of them.
"""

from pathlib import Path

# The key of its record in a manifest's sections.
SECTION = "speech"


def audio_file(utterance: str) -> Path:
    """Within a run's folder."""
    return Path("audio", f"{utterance}.wav")
