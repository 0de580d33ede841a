"""Speaks instructions under each condition, and has them recognised."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar, cast

from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.speech.conditions import Perturbation, no_bystander
from orch.speech.frontends import Listener, RecordedVoice, Voice, audio_digest, voices_of
from orch.speech.setup import SpeechSetup
from orch_common.audio import Audio
from orch_common.connection import Connection
from orch_common.errors import (
    BadInputError,
    OrchError,
    SetupError,
    UnavailableError,
    describe_error,
)
from orch_common.loading import load_object
from orch_common.options import call_with_options
from orch_common.speech import Recogniser, RemoteRecogniser, RemoteSpeaker, Speaker, Transcript

Part = TypeVar("Part", Speaker, Recogniser)


class Cue(NamedTuple):
    """One thing to say."""

    perturbation: str
    voice: str
    instruction: str
    take: int


@dataclass(frozen=True)
class Utterance:
    id: str  # a digest of its sound
    text: str  # the words that were said
    duration_s: float
    # Whether the perturbation made it sound unlike clean speech.
    changed: bool
    transcripts: dict[str, Transcript]  # by recogniser


class Studio:
    """Starts its servers at once, so that they load while the simulator does."""

    def __init__(
        self, setup: SpeechSetup, servers: Servers, cleanup: ExitStack, workers: int | None
    ) -> None:
        self._setup, self._servers, self._cleanup = setup, servers, cleanup
        self._perturbations = {each.label: each for each in setup.perturbations}
        self._speakers = [self._open(each, Speaker, RemoteSpeaker) for each in setup.speakers]
        self._recognisers = [
            self._open(_with_workers(each, workers), Recogniser, RemoteRecogniser)
            for each in setup.recognisers
        ]
        self._babbler = self._open_bystander()
        self._recovering = threading.Lock()
        self.voices: dict[str, Voice] = {}
        self.listeners: Sequence[Listener] = ()
        self._bystander: Voice | None = None

    def wait(self) -> list[Voice]:
        """Until the servers have said who they are. Returns the voices, repeated names included."""
        self._servers.wait()
        setup = self._setup
        offered = map(voices_of, self._speakers, setup.speakers)
        voices = [*(voice for each in offered for voice in each), *map(RecordedVoice, setup.people)]
        self.voices = {voice.name: voice for voice in voices}
        self.listeners = list(map(Listener, self._recognisers, setup.recognisers))
        if self._babbler is not None and setup.bystander is not None:
            [self._bystander] = voices_of(self._babbler, setup.bystander)
        return voices

    def record(self) -> dict[str, Any]:
        """All that must be the same for a run to be resumed."""
        parts = {f"voice {name}": voice.record for name, voice in self.voices.items()}
        parts |= {f"recogniser {each.name}": each.record for each in self.listeners}
        parts |= {"bystander": self._bystander.record} if self._bystander else {}
        chains = {
            f"perturbation {label}": [link.record() for link in perturbation.chain]
            for label, perturbation in self._perturbations.items()
        }
        flat = {f"{who}: {key}": text for who, each in parts.items() for key, text in each.items()}
        return chains | flat

    def perform(
        self, cues: Sequence[Cue], seed: int, retries: int
    ) -> Iterator[tuple[Cue, Utterance, Audio]]:
        """In order, keeping every worker busy and only a few sounds in memory."""
        threads = 1 + max(listener.workers for listener in self.listeners)
        pool = ThreadPoolExecutor(min(threads, 4 * (os.cpu_count() or 1)))
        pending: list[Any] = []
        try:
            for cue in cues:
                pending.append(pool.submit(self._persistently, cue, seed, retries))
                if len(pending) > 8 * threads:
                    yield pending.pop(0).result()
            yield from (each.result() for each in pending)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _persistently(self, cue: Cue, seed: int, retries: int) -> tuple[Cue, Utterance, Audio]:
        try:
            with _blaming(f"{cue.instruction!r} by {cue.voice} under {cue.perturbation}"):
                return cue, *self._utter(cue, self._perturbations[cue.perturbation], seed)
        except UnavailableError as error:
            if not retries:
                raise SetupError(f"A speech server keeps being lost: {error}") from None
        with self._recovering:
            self._servers.wait()
        return self._persistently(cue, seed, retries - 1)

    def _utter(self, cue: Cue, perturbation: Perturbation, seed: int) -> tuple[Utterance, Audio]:
        key = f"{seed}/{cue.instruction}/{cue.take}"
        wording = perturbation.reword(cue.instruction, key)
        text, spoken = self.voices[cue.voice].say(wording, cue.take)
        audio = perturbation.distort(spoken, key, self._chat)
        sound = audio_digest(audio)
        changed = wording != cue.instruction or sound != audio_digest(spoken)
        transcripts = {each.name: each.hear(audio) for each in self.listeners}
        return Utterance(sound, text, audio.duration_s, changed, transcripts), audio

    def _chat(self, text: str) -> Audio:
        return self._bystander.say(text, 0)[1] if self._bystander else no_bystander(text)

    def _open_bystander(self) -> Speaker | None:
        target, speakers = self._setup.bystander, self._setup.speakers
        if target in speakers:
            return self._speakers[speakers.index(target)]
        return None if target is None else self._open(target, Speaker, RemoteSpeaker)

    def _open(self, target: Target, kind: Any, remote: Callable[[Connection], Part]) -> Part:
        if target.kind != "object":
            return remote(self._servers.connect(target))
        with _blaming(target.name):
            found = load_object(target.name)
            built = call_with_options(found, target.options) if callable(found) else found
        if not isinstance(built, kind):
            raise BadInputError(f"{target.name} is not an orch.{kind.__name__}, nor makes one.")
        self._cleanup.callback(built.close)
        return cast(Part, built)


def _with_workers(target: Target, workers: int | None) -> Target:
    if target.kind != "service" or not workers:
        return target
    return replace(target, options={"workers": str(workers), **target.options})


@contextmanager
def _blaming(subject: str) -> Iterator[None]:
    """Says what was being done, also when a user's own code fails."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OrchError) and not isinstance(error, BadInputError):
            raise
        raise BadInputError(f"{subject}: {describe_error(error)}") from error
