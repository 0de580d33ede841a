"""Piper, set up so that the same text always gives the same samples."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

from orch_common.audio import Audio
from orch_common.errors import BadInputError
from orch_common.identity import digest, service_identity
from orch_common.speech import DEFAULT_VOICE, Speaker
from orch_common.v1 import tts_pb2
from orch_tts.voices import find_voice

# Piper takes no seed. With either noise left on, every call gives other samples.
_NO_NOISE = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)


@dataclass(frozen=True)
class Options:
    voices: tuple[str, ...] = (DEFAULT_VOICE,)


def download(options: Options) -> None:
    for name in options.voices:
        find_voice(name)


class PiperSpeaker(Speaker):
    def __init__(self, options: Options) -> None:
        self._files = {file.stem: file for file in map(find_voice, options.voices)}
        if len(self._files) != len(options.voices):
            raise BadInputError("Two voices have the same name.")
        self._voices = {name: _load(file) for name, file in self._files.items()}

    def describe(self) -> tts_pb2.TtsDescription:
        voices = [
            tts_pb2.Voice(
                name=name,
                accent=_settings(file).get("language", {}).get("code", ""),
                checkpoint=digest(file) + digest(Path(f"{file}.json")),
            )
            for name, file in self._files.items()
        ]
        return tts_pb2.TtsDescription(identity=service_identity("tts", __file__), voices=voices)

    def synthesize(self, text: str, voice: str) -> Audio:
        piper = self._voices[voice]
        sentences = [chunk.audio_float_array for chunk in piper.synthesize(text, _NO_NOISE)]
        return Audio.of(np.concatenate([np.zeros(0), *sentences]), piper.config.sample_rate)


def _settings(model: Path) -> dict[str, Any]:
    return dict(json.loads(Path(f"{model}.json").read_bytes()))


def _load(model: Path) -> Any:
    # One thread a call, so that the samples do not depend on the number of cores.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        config = PiperConfig.from_dict(_settings(model))
        session = onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise BadInputError(f"{model} is not a Piper voice: {error!r:.300}") from error
    return PiperVoice(session, config)
