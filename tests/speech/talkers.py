"""Policies and plug-ins for the toy simulator that depend on what they are told."""

import re
from dataclasses import dataclass

import numpy as np

from orch.speech.steps import AudioStep
from orch.speech.tones import ToneRecogniser, ToneSpeaker
from orch_common.audio import Audio
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk
from orch_common.speech import Transcript
from orch_common.v1 import asr_pb2, common_pb2, policy_pb2, tts_pb2


class Obedient(Policy):
    """Walks only if its own task's mark is named in exactly the way that it knows."""

    def __init__(self, deterministic: bool = True, reports: bool = False, stuck_at: int = -1):
        self.deterministic, self.reports, self.stuck_at = deterministic, reports, stuck_at
        self.told = []

    def describe(self):
        identity = common_pb2.Identity(name="obedient")
        return policy_pb2.PolicyDescription(identity=identity, deterministic=self.deterministic)

    def start(self, start):
        self.told.append((start.task_id, start.init_index, start.instruction))
        match = re.search(r"go to mark (\d)", start.instruction)
        moves = match and int(match[1]) == start.task_id and start.init_index != self.stuck_at
        grounding = [{"verb": "go", "target": match[1]}] if match else []
        return _Walk(float(bool(moves)), {"grounding": grounding} if self.reports else None)


@dataclass
class _Walk(PolicyEpisode):
    speed: float
    debug: dict | None

    def act(self, observation):
        return Chunk([np.array([self.speed, -1.0])], self.debug)


class Muddled(ToneRecogniser):
    """Writes like Whisper, and hears one word as another."""

    calls = 0

    def __init__(self, word: str = "mark", heard_as: str = "park", build: str = "1"):
        self.word, self.heard_as, self.build = word, heard_as, build

    def describe(self):
        return asr_pb2.AsrDescription(identity=common_pb2.Identity(name="m", code=self.build))

    def transcribe(self, audio):
        Muddled.calls += 1
        text = super().transcribe(audio).text.replace(self.word, self.heard_as)
        return Transcript(f"{text.capitalize()}.")


class Beeper(ToneSpeaker):
    """Beeps in two accents."""

    calls = 0

    def describe(self):
        voices = [
            tts_pb2.Voice(name="loud", accent="north", checkpoint="1"),
            tts_pb2.Voice(name="mute", accent="south", checkpoint="1"),
        ]
        return tts_pb2.TtsDescription(voices=voices)

    def synthesize(self, text, voice):
        Beeper.calls += 1
        return super().synthesize(text if voice == "loud" else "", voice)


@dataclass(frozen=True)
class CutShort(AudioStep):
    """The microphone is switched off early."""

    keep: float = 0.5

    def apply(self, audio, context):
        return Audio(audio.samples[: int(self.keep * len(audio.samples))], audio.rate)


def letters_sent(trial):
    """How long the instruction was."""
    return len(trial.instruction)
