"""Reads `--speech`: chains of steps, with or without a label, and named panels of them."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orch.speech import acoustics, channel, noise, plugins, wording
from orch.speech.controls import CLEAN
from orch.speech.steps import AudioStep, Context, TextStep
from orch_common.audio import Audio
from orch_common.errors import BadInputError, unknown_name
from orch_common.identity import digest
from orch_common.options import call_with_options, parse_pairs

STEPS: dict[str, Callable[..., AudioStep | TextStep]] = {
    "additive_noise": noise.AdditiveNoise,
    "gain": channel.Gain,
    "clip": channel.Clip,
    "mu_law": channel.MuLaw,
    "band_limit": channel.BandLimit,
    "spectral_decimate": channel.SpectralDecimate,
    "packet_loss": channel.PacketLoss,
    "opus": channel.Opus,
    "reverb": acoustics.Reverb,
    "time_stretch": acoustics.TimeStretch,
    "pitch_shift": acoustics.PitchShift,
    "disfluency": wording.Disfluency,
    "filler": wording.Filler,
    "accent_subst": wording.AccentSubst,
    "paraphrase": wording.Paraphrase,
}
PANELS = {
    "noise_ladder": [f"additive_noise:snr_db={db}" for db in (20, 10, 5, 0, -5, -10, -20)],
    "babble_ladder": [f"additive_noise:noise=babble,snr_db={db}" for db in (20, 10, 5, 0)],
    "channel": ["mu_law", "band_limit", "spectral_decimate", "packet_loss", "opus", "clip"],
    "room": [f"reverb:rt60_s={seconds}" for seconds in (0.3, 0.6, 0.9)],
    "delivery": [
        *(f"time_stretch:rate={rate}" for rate in (0.8, 1.25)),
        *(f"pitch_shift:semitones={semitones}" for semitones in (-4, 4)),
    ],
    "wording": ["disfluency:rate=0.3", "filler:rate=0.2", "accent_subst:rate=0.5"],
}

_LABELLED = re.compile(r"(\w[\w. -]*)=(.*)", re.DOTALL)
# Not the sign of a number, nor a comma within a value.
_NEXT_STEP = re.compile(r"\+(?=\s*[A-Za-z_]\w*\s*(?:[:+]|$))")
_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=)")

Bystander = Callable[[str], Audio]


def no_bystander(text: str) -> Audio:
    raise BadInputError("Only an audio step that sets needs_bystander may use the bystander.")


@dataclass(frozen=True)
class Link:
    """One step of a chain."""

    name: str
    step: AudioStep | TextStep
    # Every option, defaults included.
    options: Mapping[str, Any]

    def record(self) -> dict[str, Any]:
        """All that decides its effect: its options, its code and the files that it reads."""
        files = [value for value in self.options.values() if isinstance(value, Path)]
        if isinstance(self.step, noise.AdditiveNoise) and self.step.recordings:
            files.append(self.step.recordings)
        files.append(Path(inspect.getfile(type(self.step))))
        options = {
            key: value if isinstance(value, int | float | None) else str(value)
            for key, value in self.options.items()
        }
        return {"step": self.name, **options, "digest": " ".join(map(digest, files))}


@dataclass(frozen=True)
class Perturbation:
    label: str
    chain: tuple[Link, ...]

    @property
    def rewords(self) -> bool:
        return any(isinstance(link.step, TextStep) for link in self.chain)

    @property
    def needs_bystander(self) -> bool:
        steps = (link.step for link in self.chain)
        return any(isinstance(step, AudioStep) and step.needs_bystander for step in steps)

    def reword(self, text: str, seed: str) -> str:
        for step, context in self._with_contexts(seed, no_bystander):
            if isinstance(step, TextStep):
                text = step.apply(text, context)
        return text

    def distort(self, audio: Audio, seed: str, bystander: Bystander) -> Audio:
        for step, context in self._with_contexts(seed, bystander):
            if isinstance(step, AudioStep) and len(audio.samples):
                made = step.apply(audio, context)
                audio = Audio.of(made.samples, made.rate)
        return audio

    def _with_contexts(
        self, seed: str, bystander: Bystander
    ) -> Iterator[tuple[AudioStep | TextStep, Context]]:
        names = [link.name for link in self.chain]
        for position, link in enumerate(self.chain):
            key = f"{seed}/{link.name}/{names[:position].count(link.name)}"
            random = np.random.default_rng(int.from_bytes(hashlib.sha256(key.encode()).digest()))
            yield link.step, Context(random, bystander)


def parse_perturbations(given: Sequence[str | Mapping[str, Any]]) -> list[Perturbation]:
    """Clean speech comes first, whether or not it was asked for."""
    found = {CLEAN: Perturbation(CLEAN, ())}
    for text in (text for entry in given for text in _texts(entry)):
        new = _perturbation(text)
        if _meaning(found.setdefault(new.label, new)) != _meaning(new):
            raise BadInputError(f"Two different conditions are called {new.label!r}.")
    return list(found.values())


def _meaning(perturbation: Perturbation) -> list[tuple[str, Mapping[str, Any]]]:
    return [(link.name, link.options) for link in perturbation.chain]


def _texts(entry: str | Mapping[str, Any]) -> list[str]:
    """A config may also write `{STEP: {OPTION: VALUE}}`, or `{LABEL: [STEP, ...]}`."""
    if isinstance(entry, str):
        return PANELS.get(entry.strip(), [entry])
    return [
        _step_text({key: value}) if _is_step(key) else f"{key}={_chain_text(value)}"
        for key, value in entry.items()
    ]


def _is_step(name: str) -> bool:
    return name in STEPS or name == CLEAN or name in plugins.registered("conditions")


def _chain_text(steps: Any) -> str:
    return "+".join(map(_step_text, steps if isinstance(steps, list) else [steps]))


def _step_text(step: Any) -> str:
    if not isinstance(step, Mapping):
        return str(step)
    return "+".join(f"{name}:{_options_text(each)}".rstrip(":") for name, each in step.items())


def _options_text(options: Any) -> str:
    if not isinstance(options, Mapping):
        return "" if options is None else str(options)
    return ",".join(f"{key}={value}" for key, value in options.items())


def _perturbation(text: str) -> Perturbation:
    match = _LABELLED.fullmatch(text.strip())
    label, chain = match.groups() if match else ("", text)
    if _is_step(label.strip()) and label.strip() != CLEAN:
        raise BadInputError(f"Write a step's options as {label}:OPTION=VALUE, not {text!r}.")
    parts = [part.strip() for part in _NEXT_STEP.split(chain)]
    links = tuple(_link(part) for part in parts if part != CLEAN)
    return Perturbation(label.strip() or "+".join(parts), links)


def _link(text: str) -> Link:
    name, _, rest = (part.strip() for part in text.partition(":"))
    factory = _factory(name)
    try:
        pairs = parse_pairs(_NEXT_OPTION.split(rest) if rest else [])
        given = {key.strip(): value.strip() for key, value in pairs.items()}
        step = call_with_options(factory, given)
    except BadInputError as error:
        raise BadInputError(f"{name}: {error}") from None
    if not isinstance(step, AudioStep | TextStep):
        raise BadInputError(f"The condition {name} is not an orch.AudioStep or orch.TextStep.")
    names = inspect.signature(factory).parameters
    return Link(name, step, given | {key: getattr(step, key, given.get(key)) for key in names})


def _factory(name: str) -> Callable[..., object]:
    if name in STEPS:
        return STEPS[name]
    if name in PANELS or name == CLEAN:
        raise BadInputError(f"{name} takes no options, and a panel no label or further steps.")
    if name not in (registered := plugins.registered("conditions")):
        raise unknown_name("condition", name, [CLEAN, *STEPS, *PANELS, *registered])
    factory: Callable[..., object] = plugins.load(registered[name])
    return factory
