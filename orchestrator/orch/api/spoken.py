"""The speech side of `orch sweep`: what each episode is told, and which need not be played."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple, Self

from orch.api.instructions import Instructions
from orch.extras import require_extra
from orch.launch.servers import Servers
from orch.plan.config import SweepConfig
from orch.plan.episodes import BLANK, TRUE_TEXT, WRONG, Episode, PlannedTask
from orch.progress import Progress
from orch.speech import SECTION, audio_file
from orch.speech.controls import condition_name, wrong_instruction
from orch.speech.setup import SpeechSetup
from orch.speech.sound import wav_bytes
from orch.speech.studio import Cue, Studio, Utterance
from orch.speech.words import in_form_of
from orch.store.manifest import Manifest
from orch.store.rollouts import identity_columns
from orch.store.schema import StoredEpisode
from orch.store.writer import RunWriter
from orch_common.v1 import sim_pb2

# A longer episode may be written as it goes, and then cannot be copied.
_MAX_REUSED_STEPS = 8192
_COSTS = ("duration_s", "policy_s", "physics_s", "rendering_s")


class _Told(NamedTuple):
    """An episode with its text, and the columns that say how that came about."""

    episode: Episode
    columns: Mapping[str, Any]


class SpokenInstructions(Instructions):
    def __init__(self, config: SweepConfig, progress: Progress) -> None:
        require_extra("speech", "Speech")
        self._config, self._progress = config, progress
        self._setup = SpeechSetup.of(config)
        self._cleanup = ExitStack()
        self._suites: dict[str, list[str]] = {}
        # Perturbation, voice and recogniser, by the condition's name.
        self._spoken: dict[str, tuple[str, str, str]] = {}
        # What to store, by the id of the episode that is played for it.
        self._owed: dict[str, list[_Told]] = {}

    def __enter__(self) -> Self:
        for line in self._setup.lines():
            self._progress.say(line)
        with ExitStack() as cleanup:
            servers = cleanup.enter_context(Servers(self._progress, self._config.timeout))
            self._studio = Studio(self._setup, servers, cleanup, self._config.workers)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def extend(self, manifest: Manifest, world: sim_pb2.SimDescription) -> Manifest:
        assert manifest.plan is not None
        voices = self._studio.wait()
        names = [voice.name for voice in voices], [each.name for each in self._studio.listeners]
        plan = self._setup.extend(manifest.plan, *names)
        for person, task in itertools.product(self._setup.people, plan.tasks):
            for recording in person.takes(task.instruction):
                recording.audio()  # a damaged one is refused before anything is written
        labels = [each.label for each in self._setup.perturbations]
        self._spoken = {condition_name(*each): each for each in itertools.product(labels, *names)}
        self._suites = {s.name: [task.instruction for task in s.tasks] for s in world.suites}
        section = {"takes": self._config.takes, **self._studio.record()}
        return manifest.model_copy(
            update={"plan": plan, "sections": manifest.sections | {SECTION: section}}
        )

    def prepare(self, todo: Sequence[Episode], writer: RunWriter) -> Sequence[Episode]:
        manifest, wanted = writer.manifest, {episode.id for episode in todo}
        assert manifest.plan is not None
        # Every condition of those starts, so that a resumed run reuses what a whole one would.
        starts = {_start(episode) for episode in todo}
        episodes = [e for e in manifest.plan.episodes(self._config.seed) if _start(e) in starts]
        utterances = self._perform(episodes, writer)
        self._cleanup.close()  # the models' memory is better spent on simulators
        repeatable = self._repeatable_policies(manifest)
        firsts: dict[object, Episode] = {}
        played: dict[str, Episode] = {}
        for told in (self._tell(episode, utterances) for episode in episodes):
            source = episode = told.episode
            if episode.policy in repeatable and episode.task.max_steps <= _MAX_REUSED_STEPS:
                source = firsts.setdefault((_start(episode), episode.instruction), episode)
            if episode.id in wanted:
                played.setdefault(source.id, source)
                self._owed.setdefault(source.id, []).append(told)
        if spared := len(todo) - len(played):
            self._progress.say(f"{spared:,} episodes repeat a text from the same start: reusing.")
        return list(played.values())

    def results(self, played: StoredEpisode) -> Sequence[StoredEpisode]:
        source = played.row["episode_id"]
        copied = {"reused_from": source, "attempts": 0} | dict.fromkeys(_COSTS, 0.0)
        return [
            replace(
                played,
                row={**played.row, **identity_columns(episode), **columns}
                | ({} if episode.id == source else copied),
            )
            for episode, columns in self._owed.pop(source)
        ]

    def _repeatable_policies(self, manifest: Manifest) -> set[str]:
        """Those whose episodes are decided by the start and the text."""
        world = manifest.sim_description()
        is_timed = manifest.protocol.latency == "measured"
        if not self._config.reuse or not world.deterministic or world.physical or is_timed:
            return set()
        return {p for p in manifest.policies if manifest.policy_description(p).deterministic}

    def _perform(self, episodes: Sequence[Episode], writer: RunWriter) -> dict[Cue, Utterance]:
        distinct = dict.fromkeys(self._cues(episodes))
        # Takes often sound alike, and would wait for each other if they came in a row.
        cues = sorted(distinct, key=lambda cue: cue.take)
        utterances: dict[Cue, Utterance] = {}
        performed = self._studio.perform(cues, self._config.seed, self._config.retries)
        with self._progress.counting("utterances") as advance:
            advance(0, len(cues))
            for cue, utterance, audio in performed:
                if not (writer.path / (file := audio_file(utterance.id))).exists():
                    writer.write_file(file, wav_bytes(audio))
                utterances[cue] = utterance
                advance(len(utterances), len(cues))
        return utterances

    def _cues(self, episodes: Sequence[Episode]) -> Iterator[Cue]:
        return (self._cue(episode) for episode in episodes if episode.condition in self._spoken)

    def _cue(self, episode: Episode) -> Cue:
        perturbation, voice, _ = self._spoken[episode.condition]
        take = episode.init_index % self._config.takes
        return Cue(perturbation, voice, episode.task.instruction, take)

    def _tell(self, episode: Episode, utterances: Mapping[Cue, Utterance]) -> _Told:
        true = episode.task.instruction
        if episode.condition not in self._spoken:
            text = self._unspoken_text(episode.condition, episode.task)
            return _Told(replace(episode, instruction=text), {"true_instruction": true})
        perturbation, voice, recogniser = self._spoken[episode.condition]
        utterance = utterances[self._cue(episode)]
        heard = utterance.transcripts[recogniser]
        columns = {
            "perturbation": perturbation,
            "voice": voice,
            "accent": self._studio.voices[voice].accent or None,
            "recogniser": recogniser,
            "true_instruction": true,
            "spoken_text": utterance.text,
            "transcript": heard.text,
            "utterance": utterance.id,
            "utterance_changed": utterance.changed,
            "utterance_s": utterance.duration_s,
            "transcript_log_probability": heard.log_probability,
            "recognition_ms": 1e3 * heard.seconds,
        }
        return _Told(replace(episode, instruction=in_form_of(true, heard.text)), columns)

    def _unspoken_text(self, condition: str, task: PlannedTask) -> str:
        if condition == WRONG:
            return wrong_instruction(self._suites[task.suite], task.task_id)
        return {TRUE_TEXT: task.instruction, BLANK: ""}[condition]


def _start(episode: Episode) -> tuple[str, str, int, int]:
    return episode.policy, episode.task.suite, episode.task.task_id, episode.init_index
