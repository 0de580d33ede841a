"""Observations a second of our OpenVLA module, beside upstream's one-at-a-time call.

    python benchmarks/openvla.py [--checkpoint FOLDER] [--upstream-code DIR --upstream-python PY]

Needs torch, timm, tokenizers, pillow and simplejpeg. Without --checkpoint it writes full-size
random weights (15 GB) to a temporary folder. Both sides are timed from a prepared frame and prompt
to the action, and their answers are compared, so this also checks a real checkpoint.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

sys.path += [str(Path(__file__).parents[1] / "services" / x) for x in ("common", "policy_openvla")]

from orch_openvla.actions import ActionBins, Statistics, read_statistics
from orch_openvla.architecture import Architecture
from orch_openvla.model import OpenVLA, Query
from orch_openvla.prompt import Prompter
from orch_openvla.random_checkpoint import TINY, write_checkpoint

INSTRUCTIONS = (
    "pick up the black bowl between the plate and the cookie box and place it on the plate",
    "Turn on the stove",
    "open the top drawer and put the bowl in it",
    "",
)


def samples(count: int) -> tuple[np.ndarray, list[str]]:
    """Frames of large colour blocks, and prompts of different lengths."""
    blocks = np.random.PCG64(0).random_raw(count * 6).view(np.uint8).reshape(count, 4, 4, 3)
    instructions = [INSTRUCTIONS[index % len(INSTRUCTIONS)] for index in range(count)]
    return blocks.repeat(56, axis=1).repeat(56, axis=2), instructions


def sample_queries(checkpoint: Path, count: int) -> list[Query]:
    prompter = Prompter(checkpoint)
    pairs = zip(*samples(count), strict=True)
    return [Query(frame, prompter.tokens(instruction)) for frame, instruction in pairs]


def first_statistics(checkpoint: Path) -> Statistics:
    return next(iter(read_statistics(checkpoint, published=False).values()))


def actions_of(logits: np.ndarray, checkpoint: Path) -> np.ndarray:
    return first_statistics(checkpoint).unnormalise(ActionBins().values(logits.argmax(-1).tolist()))


def run_upstream(
    python: str, code: Path, checkpoint: Path, device: str, dtype: str, count: int
) -> dict[str, np.ndarray]:
    """`logits`, `actions` and `seconds` of each sample."""
    used = first_statistics(checkpoint)
    stats = {"only": {"action": {"q01": used.low, "q99": used.high, "mask": used.scaled}}}
    frames, instructions = samples(count)
    with tempfile.TemporaryDirectory() as scratch:
        given, answered = Path(scratch, "samples.npz"), Path(scratch, "answers.npz")
        np.savez(given, frames=frames, instructions=instructions)
        script = Path(__file__).with_name("openvla_upstream.py")
        command = [python, script, code, "run", checkpoint, given, answered, device, dtype]
        subprocess.run([*command, json.dumps(stats)], check=True)
        return dict(np.load(answered))


def all_logits(model: OpenVLA, queries: Sequence[Query], size: int) -> np.ndarray:
    batches = [model.logits(queries[at : at + size]) for at in range(0, len(queries), size)]
    return torch.cat(batches).float().cpu().numpy()


def rate(model: OpenVLA, queries: Sequence[Query], size: int, passes: int) -> float:
    seconds = []
    for _ in range(passes):
        start = time.perf_counter()
        for at in range(0, len(queries), size):
            model.tokens(queries[at : at + size])
        seconds.append(time.perf_counter() - start)
    return len(queries) / statistics.median(seconds)


def measure(arguments: argparse.Namespace, checkpoint: Path) -> None:
    device, count = torch.device(arguments.device), max(arguments.batch)
    print(torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU", arguments.dtype)
    upstream = None
    if arguments.upstream_code:
        where = arguments.upstream_python, arguments.upstream_code, checkpoint
        upstream = run_upstream(*where, arguments.device, arguments.dtype, count)
        upstream_rate = 1 / np.median(upstream["seconds"])
        print(f"upstream      batch  1 {upstream_rate:7.1f} obs/s")
    queries = sample_queries(checkpoint, count)
    for graphs in (False, True) if device.type == "cuda" else (False,):
        model = OpenVLA(checkpoint, device, getattr(torch, arguments.dtype), cuda_graphs=graphs)
        for size in arguments.batch:
            logits = all_logits(model, queries, size)  # Also the warm-up.
            ours = rate(model, queries, size, arguments.passes)
            line = f"ours {'graphs' if graphs else 'plain':8} batch {size:2} {ours:7.1f} obs/s"
            if upstream:
                equal = (actions_of(logits, checkpoint) == upstream["actions"]).all(1).sum()
                # Later tokens are comparable only while the earlier ones agree.
                gap = np.abs(logits - upstream["logits"])[:, 0].max()
                line += f" {ours / upstream_rate:5.1f}x, {equal}/{count} actions equal"
                line += f", first logits within {gap:.1e}"
            print(line, flush=True)
        del model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", type=Path)
    parser.add_argument("--tiny", action="store_true", help="tiny random weights instead")
    parser.add_argument("--upstream-code", type=Path, help="holds modeling_prismatic.py")
    parser.add_argument("--upstream-python", default=sys.executable)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--dtype", default="bfloat16", choices=["bfloat16", "float32"])
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 8, 32])
    parser.add_argument("--passes", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        size = TINY if arguments.tiny else Architecture()
        measure(arguments, arguments.checkpoint or write_checkpoint(Path(scratch), size))


if __name__ == "__main__":
    main()
