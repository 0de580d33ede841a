"""Open voices and recognisers, which never do the same work twice."""

import hashlib
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from orch.plan.targets import Target
from orch.speech.cache import audio_cache, transcript_cache
from orch.speech.recordings import Person
from orch.speech.sound import resampled
from orch.speech.steps import RATE_HZ
from orch_common.audio import Audio
from orch_common.errors import unknown_name
from orch_common.identity import identity_parts
from orch_common.options import without_secrets
from orch_common.speech import Recogniser, Speaker, Transcript
from orch_common.v1 import common_pb2, tts_pb2


def audio_digest(audio: Audio) -> str:
    return hashlib.sha256(b"%d/" % audio.rate + audio.samples.tobytes()).hexdigest()[:24]


class Voice(ABC):
    name: str
    accent: str
    # All that decides what it sounds like.
    record: Mapping[str, str]

    @abstractmethod
    def say(self, text: str, take: int) -> tuple[str, Audio]:
        """The words as they were really said, and their sound."""


class RecordedVoice(Voice):
    def __init__(self, person: Person) -> None:
        self._person = person
        self.name, self.accent = person.name, person.accent
        self.record = {"recordings": person.fingerprint()}

    def say(self, text: str, take: int) -> tuple[str, Audio]:
        takes = self._person.takes(text)
        recording = takes[take % len(takes)]
        return recording.text or text, recording.audio()


class SyntheticVoice(Voice):
    def __init__(self, speaker: Speaker, voice: tts_pb2.Voice) -> None:
        self._speaker = speaker
        self.name, self.accent = voice.name, voice.accent
        identity = speaker.describe().identity
        self.record = identity_parts(identity) | {"voice": voice.checkpoint}
        self._cache = audio_cache() if _is_versioned(identity) or voice.checkpoint else None

    def say(self, text: str, take: int) -> tuple[str, Audio]:
        def make() -> Audio:
            made = self._speaker.synthesize(text, self.name)
            return resampled(Audio.of(made.samples, made.rate))

        key = [self.record, self.name, text, RATE_HZ]
        return text, self._cache.get(key, make) if self._cache else make()


def voices_of(speaker: Speaker, target: Target) -> Sequence[Voice]:
    offered = {voice.name: voice for voice in speaker.describe().voices}
    if target.label and target.label not in offered:
        raise unknown_name("voice", target.label, offered)
    return [
        SyntheticVoice(speaker, offered[name]) for name in offered if target.label in ("", name)
    ]


class Listener:
    def __init__(self, recogniser: Recogniser, target: Target) -> None:
        self._recogniser = recogniser
        described = recogniser.describe()
        self.name = target.label or described.model or target.name
        self.workers = described.workers or 1
        # Our own server's identity holds its options. That of a user's class may not.
        options = without_secrets(target.options) if target.kind == "object" else {}
        self.record = identity_parts(described.identity) | {
            f"option {k}": v for k, v in options.items()
        }
        self._cache = transcript_cache() if _is_versioned(described.identity) else None
        self._free_workers = threading.Semaphore(self.workers)
        self._heard: dict[str, Transcript] = {}

    def hear(self, audio: Audio) -> Transcript:
        sound = audio_digest(audio)
        if sound not in self._heard:
            make = partial(self._timed, audio)
            heard = self._cache.get([self.record, sound], make) if self._cache else make()
            self._heard.setdefault(sound, heard)
        return self._heard[sound]

    def _timed(self, audio: Audio) -> Transcript:
        with self._free_workers:
            began = time.perf_counter()
            heard = self._recogniser.transcribe(audio)
            return replace(heard, seconds=heard.seconds or time.perf_counter() - began)


def _is_versioned(identity: common_pb2.Identity) -> bool:
    """Otherwise nothing would tell an edited program's results from its earlier ones."""
    return bool(identity.code or identity.checkpoint)
