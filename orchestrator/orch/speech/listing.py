"""The speech side of `orch list`."""

import inspect
from collections.abc import Callable

from orch.speech import plugins
from orch.speech.conditions import PANELS, STEPS
from orch.speech.controls import CLEAN
from orch.speech.tones import NOT_SPEECH, TONE
from orch_common.errors import BadInputError
from orch_common.speech import DEFAULT_ASR_MODEL, DEFAULT_VOICE

_RECOGNISERS = {
    DEFAULT_ASR_MODEL: "the default; or any Whisper on the hub or in a folder, by faster-whisper",
    "tiny, small.en, turbo, ...": "faster-whisper's short names",
    TONE: NOT_SPEECH,
}
_VOICES = {
    DEFAULT_VOICE: "the default; or any other Piper voice, by name or as FILE.onnx",
    "FILE.csv": "your recordings, with the columns file, instruction, speaker and accent",
    TONE: NOT_SPEECH,
}
_METRICS = {
    "wer, cer": "word and character error rates, with substitutions, insertions and deletions",
    "keyword_recall": "the share of the instruction's keywords that reached the policy",
    "slot_f1, exact_match": "verbs, targets and destinations, against those of the true text",
    "action_mse, action_dtw": "distance from the reference's actions",
    "latency": "of recognition: p50, p95, p99 and real-time factor",
    "sensitivity": "points of success lost for each point of word error rate",
}


def speech_listing() -> dict[str, dict[str, str]]:
    steps = {name: _step_line(step) for name, step in STEPS.items()}
    return {
        "conditions": {CLEAN: "Speech as it is."} | steps | _plugged("conditions", _step_line),
        "panels": {name: " ".join(members) for name, members in PANELS.items()},
        "recognisers": _RECOGNISERS | _plugged("recognisers", plugins.summary),
        "voices": _VOICES | _plugged("voices", plugins.summary),
        "metrics": _METRICS | _plugged("metrics", plugins.summary),
    }


def _step_line(step: Callable[..., object]) -> str:
    options = [
        each.name if each.default in (each.empty, None) else f"{each.name}={each.default}"
        for each in inspect.signature(step).parameters.values()
    ]
    return plugins.summary(step) + (f" Options: {', '.join(options)}" if options else "")


def _plugged(kind: plugins.Kind, line: Callable[[Callable[..., object]], str]) -> dict[str, str]:
    lines = {}
    for name, entry in plugins.registered(kind).items():
        try:
            lines[name] = f"{line(plugins.load(entry))} ({entry.value})".strip()
        except BadInputError as error:
            lines[name] = str(error)
    return lines
