"""The scored episodes of a sweep with speech."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

from orch.analyse.speech.slots import Grounding, reported_grounding
from orch.store.reader import Run

Start = tuple[str, int, int]


@dataclass(frozen=True)
class Trial:
    """One episode, by its columns. Those about speech are None for true text and the controls."""

    episode_id: str
    policy: str
    suite: str
    task_id: int
    init_index: int
    condition: str
    success: bool
    num_steps: int
    reused_from: str | None
    true_instruction: str
    instruction: str  # as sent to the policy
    perturbation: str | None
    voice: str | None
    accent: str | None
    recogniser: str | None
    spoken_text: str | None
    transcript: str | None
    utterance: str | None
    utterance_changed: bool | None
    utterance_s: float | None
    recognition_ms: float | None
    # What the policy says that it understood, if it says.
    grounding: Grounding | None

    @property
    def start(self) -> Start:
        return self.suite, self.task_id, self.init_index

    @property
    def cluster(self) -> tuple[str, str]:
        """Episodes that heard the same sound are not independent of each other."""
        return self.true_instruction, self.utterance or self.episode_id

    @property
    def said_and_heard(self) -> tuple[str, str]:
        return self.spoken_text or "", self.transcript or ""


def read_trials(run: Run) -> Iterator[Trial]:
    """Errors, and episodes without a verdict, are left out."""
    columns = [field.name for field in fields(Trial) if field.name != "grounding"]
    for episode in run.each_episode(columns, ["debug_json"]):
        if episode.row["success"] is not None:
            first = episode.steps["debug_json"][0].as_py() if len(episode.steps) else None
            debug: Any = json.loads(first or "{}")
            yield Trial(**episode.row, grounding=reported_grounding(debug.get("grounding")))
