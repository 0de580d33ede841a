"""Whisper on one short utterance, decoded so that the same audio always gives the same text."""

import math
import os
import threading
import time
from dataclasses import asdict, dataclass
from typing import Any, Literal

import ctranslate2
import numpy as np
import soxr
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from faster_whisper.vad import get_speech_timestamps, get_vad_model

from orch_asr.models import find_model
from orch_common.audio import Audio, Samples
from orch_common.errors import BadInputError, SetupError
from orch_common.identity import service_identity
from orch_common.speech import DEFAULT_ASR_MODEL, Recogniser, Transcript, model_name
from orch_common.v1 import asr_pb2

RATE_HZ = 16_000
FULL_WINDOW_S = 30
_FRAMES_PER_S = 100
# Whisper repeats itself unless the window is well longer than the speech in it.
_WINDOW_PER_SPEECH = 3
_MAX_TOKENS = 448
# Far more than anyone says. It stops a decoder that is going round in circles.
_SPARE_TOKENS, _TOKENS_PER_S = 16, 12
# One step of 16-bit audio.
_SILENT_PEAK = 2.0**-15
_MAX_DEFAULT_WORKERS = 16


@dataclass(frozen=True)
class Options:
    model: str = DEFAULT_ASR_MODEL
    language: str = "en"
    beam_size: int = 1
    # The least that the encoder looks at. 15 is three times as fast, and mishears a little more.
    window_s: int = FULL_WINDOW_S
    # Words to expect, such as the objects' names.
    hotwords: str = ""
    # Answer with no text where a voice detector finds no speech, for Whisper would invent some.
    vad: bool = True
    device: Literal["cpu", "cuda"] = "cpu"
    compute_type: str = "int8"
    # Calls at once, and threads for each. 0 workers means one for each core.
    workers: int = 0
    threads: int = 1

    def __post_init__(self) -> None:
        if not 10 <= self.window_s <= FULL_WINDOW_S:
            raise BadInputError(f"window_s is 10 to {FULL_WINDOW_S}, not {self.window_s}.")
        if min(self.beam_size, self.threads) < 1 or self.workers < 0:
            raise BadInputError("beam_size, threads and workers must be at least 1.")


def download(options: Options) -> None:
    find_model(options.model)


class WhisperRecogniser(Recogniser):
    def __init__(self, options: Options) -> None:
        self._options = options
        self._workers = options.workers or _default_workers(options)
        self._free_workers = threading.Semaphore(self._workers)
        found = find_model(options.model)
        self._checkpoint = found.checkpoint
        self._whisper = _load(str(found.folder), options, self._workers)
        self._tokenizer = _tokenizer(self._whisper, options.language)
        self._suppressed = get_suppressed_tokens(self._tokenizer, [-1])
        self._prompt = self._whisper.get_prompt(
            self._tokenizer, [], without_timestamps=True, hotwords=options.hotwords
        )
        get_vad_model()

    def describe(self) -> asr_pb2.AsrDescription:
        details = {name: str(value) for name, value in asdict(self._options).items()}
        del details["model"], details["workers"]
        details["ctranslate2"] = ctranslate2.__version__
        return asr_pb2.AsrDescription(
            identity=service_identity("asr", __file__, self._checkpoint, details),
            model=model_name(self._options.model),
            max_duration_s=FULL_WINDOW_S,
            workers=self._workers,
        )

    def transcribe(self, audio: Audio) -> Transcript:
        with self._free_workers:
            began = time.perf_counter()
            samples = soxr.resample(audio.samples, audio.rate, RATE_HZ)
            text, score = self._decode(samples) if self._has_speech(samples) else ("", None)
            return Transcript(text, score, time.perf_counter() - began)

    def _has_speech(self, samples: Samples) -> bool:
        peak = np.abs(samples).max(initial=0)
        if peak <= _SILENT_PEAK or len(samples) < RATE_HZ // _FRAMES_PER_S:
            return False
        # The detector misses quiet speech that Whisper can still read.
        return not self._options.vad or bool(get_speech_timestamps(samples / peak))

    def _decode(self, samples: Samples) -> tuple[str, float | None]:
        duration_s = len(samples) / RATE_HZ
        window_s = max(self._options.window_s, math.ceil(_WINDOW_PER_SPEECH * duration_s))
        frames = min(window_s, FULL_WINDOW_S) * _FRAMES_PER_S
        features = pad_or_trim(self._whisper.feature_extractor(samples)[:, :-1], frames)
        # CTranslate2 writes at most half of max_length.
        length = 2 * (_SPARE_TOKENS + round(_TOKENS_PER_S * duration_s)) + len(self._prompt)
        [result] = self._whisper.model.generate(
            self._whisper.encode(features),
            [self._prompt],
            beam_size=self._options.beam_size,
            max_length=min(length, _MAX_TOKENS),
            return_scores=True,
            suppress_tokens=self._suppressed,
        )
        text = self._tokenizer.decode(result.sequences_ids[0]).strip()
        return text, result.scores[0] if text else None


def _default_workers(options: Options) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    fitting = min((cores or 1) // options.threads, _MAX_DEFAULT_WORKERS)
    return max(fitting, 1) if options.device == "cpu" else 1


def _load(folder: str, options: Options, workers: int) -> Any:
    try:
        return WhisperModel(
            folder,
            options.device,
            compute_type=options.compute_type,
            cpu_threads=options.threads,
            num_workers=workers,
        )
    except (RuntimeError, ValueError) as error:
        raise SetupError(f"Cannot load {options.model} on {options.device}: {error}") from None


def _tokenizer(whisper: Any, language: str) -> Any:
    if language not in whisper.supported_languages:
        raise BadInputError(f"This model has no language with the code {language!r}.")
    return Tokenizer(whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", language)
