"""What a sweep's speech settings ask for, and where each part will run. It starts nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from orch.launch import processes
from orch.launch.compose import Container, find_containers
from orch.plan.config import SweepConfig
from orch.plan.episodes import MAX_EPISODES, Plan
from orch.plan.targets import SERVICES, Target, options_for
from orch.progress import Progress
from orch.speech import plugins
from orch.speech.conditions import Perturbation, parse_perturbations
from orch.speech.controls import UNSPOKEN, condition_name
from orch.speech.recordings import Person, read_people
from orch.speech.tones import NOT_SPEECH, TONE
from orch_common.addresses import is_address
from orch_common.errors import BadInputError, unknown_name
from orch_common.loading import is_reference
from orch_common.options import user_path, without_secrets
from orch_common.speech import DEFAULT_ASR_MODEL, DEFAULT_VOICE, PIPER_VOICE, model_name

_TONE_SPEAKER = "orch.speech.tones:ToneSpeaker"
_TONE_RECOGNISER = "orch.speech.tones:ToneRecogniser"
_LABELLED = re.compile(r"(\w[\w.+ -]*)=(.+)")
_WHERE = {"service": "started on this machine", "object": "inside orch"}

Containers = Mapping[str, Container]


@dataclass(frozen=True)
class SpeechSetup:
    perturbations: Sequence[Perturbation]
    # A target's label names the one voice wanted of it. Without one, all of its voices are.
    speakers: Sequence[Target]
    people: Sequence[Person]
    recognisers: Sequence[Target]
    # Who makes babble, if any condition has it.
    bystander: Target | None

    @classmethod
    def of(cls, config: SweepConfig, use_containers: bool = True) -> Self:
        perturbations = parse_perturbations(config.speech)
        only_tones = {*config.voice, *config.asr} == {TONE}
        voices = list(dict.fromkeys(config.voice)) or [TONE if only_tones else DEFAULT_VOICE]
        models = list(dict.fromkeys(config.asr)) or [TONE] * only_tones
        containers = find_containers() if use_containers and not only_tones else {}
        sheets = [voice for voice in voices if voice.lower().endswith((".csv", ".tsv"))]
        babbles = any(each.needs_bystander for each in perturbations)
        setup = cls(
            perturbations,
            [_speaker(voice, containers) for voice in voices if voice not in sheets],
            [person for sheet in sheets for person in read_people(user_path(sheet))],
            _recognisers(models, config.asr_option, containers),
            _speaker(TONE if TONE in voices else DEFAULT_VOICE, containers) if babbles else None,
        )
        setup._require_sensible()
        return setup

    def lines(self) -> list[str]:
        return [
            *(_line("Voice", target) for target in self.speakers),
            *(f"Voice: {person.name}, recorded, from {person.sheet}" for person in self.people),
            *(_line("Recogniser", target) for target in self.recognisers),
        ]

    def extend(
        self, plan: Plan, voices: Sequence[str] = (), recognisers: Sequence[str] = ()
    ) -> Plan:
        """Until the servers have said their names, their addresses stand in."""
        voices = voices or [*map(_name, self.speakers), *(person.name for person in self.people)]
        recognisers = recognisers or [_name(target) for target in self.recognisers]
        _require_distinct("voices", voices, "")
        _require_distinct("recognisers", recognisers, " Name each with --asr LABEL=MODEL.")
        spoken = [
            condition_name(perturbation.label, voice, recogniser)
            for perturbation in self.perturbations
            for voice in voices
            for recogniser in recognisers
        ]
        plan = replace(plan, conditions=(*UNSPOKEN, *spoken))
        if plan.size > MAX_EPISODES:
            raise BadInputError(f"A sweep has at most {MAX_EPISODES:,} episodes: {plan.size:,}.")
        self._require_sayable(plan)
        return plan

    def download(self, progress: Progress) -> None:
        for target in (*self.speakers, *self.recognisers, self.bystander):
            if target is not None and target.kind == "service":
                processes.download(SERVICES[target.name], target.options, (), progress)

    def _require_sensible(self) -> None:
        if self.people and (texts := [each.label for each in self.perturbations if each.rewords]):
            raise BadInputError(
                f"{texts[0]} changes the words, which cannot be done to a recording. "
                "Run it in a sweep whose voices are all synthetic."
            )
        beeps = [each.source == _TONE_SPEAKER for each in self.speakers]
        beeps += [False] * len(self.people)
        hears_beeps = any(each.source == _TONE_RECOGNISER for each in self.recognisers)
        hears_speech = any(each.kind == "service" for each in self.recognisers)
        if (hears_beeps and not all(beeps)) or (hears_speech and any(beeps)):
            raise BadInputError("The tone voice and the tone recogniser work only with each other.")

    def _require_sayable(self, plan: Plan) -> None:
        for task in plan.tasks:
            if not task.instruction.strip():
                raise BadInputError(f"{task.suite} task {task.task_id} has no instruction to say.")
            for person in self.people:
                person.takes(task.instruction)
            for perturbation in self.perturbations:
                perturbation.reword(task.instruction, "")


def _speaker(voice: str, containers: Containers) -> Target:
    if voice.endswith(".onnx") or PIPER_VOICE.fullmatch(voice):
        slot = containers.get("tts")
        if slot and slot.is_up and voice in slot.options().get("voices", DEFAULT_VOICE).split(","):
            return Target("address", slot.address, Path(voice).stem)
        return Target("service", "tts", Path(voice).stem, {"voices": voice})
    if voice == TONE:
        return Target("object", _TONE_SPEAKER, TONE)
    if target := _elsewhere(voice, "voices"):
        return replace(target, label="")
    unknown = unknown_name("voice", voice, [DEFAULT_VOICE, TONE, *plugins.registered("voices")])
    raise BadInputError(
        f"{unknown} It may also be any Piper voice, FILE.onnx, FILE.csv, host:port or "
        "module:object."
    )


def _recognisers(
    models: Sequence[str], options: Mapping[str, str], containers: Containers
) -> list[Target]:
    slot = containers.get("asr")
    held = {"model": DEFAULT_ASR_MODEL, **slot.options()} if slot and slot.is_up else None
    held_model = held["model"] if held and not options else DEFAULT_ASR_MODEL
    targets = [_recogniser(model) for model in models or [held_model]]
    labels = [target.label for target in targets]
    placed = []
    for target in targets:
        own = options_for(target.label, labels, options)
        if own and target.kind == "address":
            raise BadInputError(f"{target.name} is already running, so it cannot take options.")
        wanted = {**target.options, **own}
        if slot and held and target.kind == "service" and (not (models or own) or wanted == held):
            placed.append(Target("address", slot.address, target.label))
        else:
            placed.append(replace(target, options=wanted))
    return placed


def _recogniser(entry: str) -> Target:
    label, model = match.groups() if (match := _LABELLED.fullmatch(entry)) else ("", entry)
    if model == TONE:
        return Target("object", _TONE_RECOGNISER, label or TONE)
    if target := _elsewhere(model, "recognisers"):
        return replace(target, label=label or target.label)
    return Target("service", "asr", label or model_name(model), {"model": model})


def _elsewhere(name: str, kind: plugins.Kind) -> Target | None:
    """A running server, or the user's own Python."""
    if is_address(name):
        return Target("address", name)
    if is_reference(name):
        return Target("object", name, name.rpartition(":")[2])
    if entry := plugins.registered(kind).get(name):
        return Target("object", f"{entry.module}:{entry.attr}", name)
    return None


def _name(target: Target) -> str:
    return target.label or target.name


def _line(role: str, target: Target) -> str:
    if target.source in (_TONE_SPEAKER, _TONE_RECOGNISER):
        return f"{role}: {target.label} ({NOT_SPEECH})"
    options = without_secrets(target.options)
    words = "".join(f" {key}={text}" for key, text in options.items() if text != target.label)
    where = _WHERE.get(target.kind, f"already running at {target.name}")
    return f"{role}: {_name(target)}{words}, {where}"


def _require_distinct(things: str, names: Sequence[str], advice: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise BadInputError(f"Two {things} are called {name!r}.{advice}")
