"""Recognition against faster-whisper's default call, and what reusing episodes saves.

python benchmarks/speech.py recognition [--model openai/whisper-base] [--every 1]
python benchmarks/speech.py reuse [--tasks 0-9] [--episodes 1]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pyarrow as pa

import orch
from orch.analyse.speech.hearing import pooled, word_edits
from orch.launch.catalogue import built_in_suites
from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.store.schema import TIMINGS
from orch_common.audio import Audio
from orch_common.connection import Connection
from orch_common.speech import DEFAULT_ASR_MODEL, DEFAULT_VOICE, RemoteRecogniser, RemoteSpeaker

ROOT = Path(__file__).resolve().parents[1]
SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
CONTENDERS = {
    "faster-whisper's default call": [str(ROOT / "benchmarks/speech_baseline.py")],
    "orch": ["-m", "orch_asr", "--option", "workers=1"],
    "orch, window_s=15": ["-m", "orch_asr", "--option", "workers=1", "--option", "window_s=15"],
}


def spoken_instructions(every: int) -> dict[str, Audio]:
    texts = [
        t.instruction for suite in built_in_suites() if suite.name in SUITES for t in suite.tasks
    ]
    with Servers(orch.Progress()) as servers:
        speaker = RemoteSpeaker(servers.connect(Target("service", "tts")))
        servers.wait()
        return {text: speaker.synthesize(text, DEFAULT_VOICE) for text in texts[::every]}


@contextmanager
def recogniser(words: Sequence[str]) -> Iterator[tuple[RemoteRecogniser, psutil.Process]]:
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/socket"
        command = [sys.executable, ROOT / "scripts/in_env.py", ROOT / "services/asr", *words]
        command += ["--listen", address, "--lifeline"]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        with psutil.Popen(command, text=True, **pipes) as process:
            if not any(line.startswith("Serving") for line in process.stderr):
                sys.exit(f"{' '.join(words)} did not start.")
            yield RemoteRecogniser(Connection(address)), process


def recognition(model: str, every: int) -> None:
    """They take turns on each clip, with one thread each, so that all meet the same machine."""
    clips = spoken_instructions(every)
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(recogniser([*words, "--option", f"model={model}"]))
            for name, words in CONTENDERS.items()
        }
        spent = {name: -sum(process.cpu_times()[:2]) for name, (_, process) in servers.items()}
        heard = {
            (name, text): client.transcribe(audio).text
            for text, audio in clips.items()
            for name, (client, _) in servers.items()
        }
        for name, (_, process) in servers.items():
            spent[name] += sum(process.cpu_times()[:2])
    for name, seconds in spent.items():
        edits = pooled(word_edits(text, heard[name, text]) for text in clips)
        print(
            f"{name}: {seconds / len(clips):.2f} CPU-s an utterance, "
            f"{next(iter(spent.values())) / seconds:.2f}x, "
            f"WER {edits.rate:.1%} ({edits.errors} of {edits.length} words)"
        )


def reuse(model: str, tasks: str, episodes: int) -> None:
    settings = {"suite": "libero_goal", "tasks": tasks, "episodes": episodes, "workers": 1}
    speech = [f"additive_noise:snr_db={db}" for db in (10, 5, 0, -5)]
    settings |= {"speech": speech, "asr": model}
    with tempfile.TemporaryDirectory() as out:  # fills the caches for both
        orch.sweep(orch.Progress(), max_steps=1, out=out, **settings)
    results = []
    for reusing in (True, False):
        with tempfile.TemporaryDirectory() as out:
            began = time.perf_counter()
            orch.sweep(orch.Progress(), reuse=reusing, out=out, **settings)
            seconds, run = time.perf_counter() - began, orch.Run(out)
            results.append([contents(run.episodes()), contents(run.steps())])
            print(f"reuse={reusing}: {seconds:.1f} s, {orch.analyse_speech(out).reuse}")
    print("Every row and step is equal:", results[0] == results[1])


def contents(table: pa.Table) -> pa.Table:
    order = [(name, "ascending") for name in ("episode_id", "step") if name in table.column_names]
    kept = [name for name in table.column_names if name not in {*TIMINGS, "reused_from"}]
    return table.select(kept).sort_by(order)


if __name__ == "__main__":
    flags = argparse.ArgumentParser()
    flags.add_argument("what", choices=["recognition", "reuse"])
    flags.add_argument("--model", default=DEFAULT_ASR_MODEL)
    flags.add_argument("--every", type=int, default=1, help="use every nth of 40 instructions")
    flags.add_argument("--tasks", default="0-9")
    flags.add_argument("--episodes", type=int, default=1)
    given = flags.parse_args()
    if given.what == "recognition":
        recognition(given.model, given.every)
    else:
        reuse(given.model, given.tasks, given.episodes)
