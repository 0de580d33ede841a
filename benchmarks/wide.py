"""Every command and its Python call, on small and large inputs, as one Markdown table.

Usage: python -m benchmarks.wide [--inputs FOLDER] [COMMAND...]

Each runs once, in a process of its own. A call is timed after importing it, and prints nothing.
CPU time and peak memory leave out the simulator's workers. This module imports little, since a
child's peak starts from its parent's.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
EPISODE = "scripted/libero_object/0/0/7/text"
BY_CAUSE = "select policy, terminal_failure, count(*) from episodes group by all"
BY_STEP = "select step, avg(action[3]) from steps group by step order by step limit 100"

SMALL = "8 LIBERO episodes"
FILES = "2,000 LIBERO episodes, a file each"
LARGE = "20,000 LIBERO episodes, 8 in a file"
LONG = "One episode of 200,000 steps"


class Case(NamedTuple):
    about: str
    # The name of its input in benchmarks/wide_inputs.py. Below, $IN is its path and $OUT is new.
    input: str
    command: str
    call: str


def _sweep(about: str, **settings: object) -> Case:
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    return Case(about, "", f"sweep {flags} --out $OUT", f"sweep(out=OUT, **{settings})")


def _report(about: str, run: str, videos: int = 0) -> Case:
    command = f"report $IN --videos {videos} --out $OUT.html"
    return Case(about, run, command, f"report(IN, videos={videos}, out=OUT + '.html')")


def _replay(about: str, run: str) -> Case:
    command = f"replay $IN {EPISODE} --out $OUT.mp4"
    return Case(about, run, command, f"replay(IN, {EPISODE!r}, OUT + '.mp4')")


def _query(about: str, run: str, sql: str) -> Case:
    return Case(about, run, f"query '{sql}' $IN", f"query({sql!r}, IN)")


def _run(about: str, name: str, config: str = "/config.json") -> Case:
    command = f"run $IN{config} --output-dir $OUT --no-fail-on-regression"
    return Case(about, name, command, f"run_config(IN + {config!r}, OUT)")


def _ingest(about: str, dataset: str) -> Case:
    return Case(about, dataset, "ingest --input $IN --out $OUT", "ingest(IN, OUT)")


def _export(about: str, run: str) -> Case:
    return Case(about, run, "export $IN --out $OUT --no-video", "export(IN, OUT, cameras=[])")


CASES = [
    _sweep("2 LIBERO episodes", suite="libero_object", tasks=0, episodes=2),
    _sweep("2,000 toy episodes", sim="benchmarks.wide_inputs:Line", policy="random", episodes=1000),
    _report(f"{SMALL}, with `--videos 1`", "libero", videos=1),
    _report(SMALL, "libero"),
    _report(FILES, "many_files"),
    _report(LARGE, "many_episodes"),
    _report(LONG, "long_run"),
    Case(SMALL, "libero", "explain $IN", "explain(IN)"),
    Case(LARGE, "many_episodes", "explain $IN", "explain(IN)"),
    Case(
        f"{FILES}, labelled afresh",
        "many_files",
        "explain $IN --recompute",
        "explain(IN, recompute=True)",
    ),
    Case(SMALL, "libero", "compare $IN", "compare(IN).gate()"),
    Case(LARGE, "many_episodes", "compare $IN", "compare(IN).gate()"),
    Case(f"{LARGE}, as JSON", "many_episodes", "compare $IN --json", "compare(IN).to_dict()"),
    _replay(f"One of {SMALL}", "libero"),
    _replay(f"One of {LARGE}", "many_episodes"),
    _query(SMALL, "libero", BY_CAUSE),
    _query(LARGE, "many_episodes", BY_CAUSE),
    _query(f"The steps of {FILES}", "many_files", BY_STEP),
    _run("examples/navigation", "", f"{ROOT}/examples/navigation/config.json"),
    _run("20,000 scenarios of 5 steps", "short_config"),
    _run(LONG, "long_config"),
    _ingest("10 LeRobot episodes of 200 steps", "dataset"),
    _ingest("5,000 LeRobot episodes of 200 steps", "large_dataset"),
    _export(SMALL, "libero"),
    _export(FILES, "many_files"),
    Case("10 LIBERO episodes", "spoken", "speech $IN", "analyse_speech(IN)"),
    Case("5,000 LIBERO episodes", "many_spoken", "speech $IN", "analyse_speech(IN)"),
    Case("", "", "list", "available()"),
]

_TIMED_CALL = """
import sys, time, orch
IN, OUT = sys.argv[1:]
orch.{function}
began = time.perf_counter()
orch.{call}
print(time.perf_counter() - began)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str


def cost_of(*arguments: object) -> Cost:
    command, began = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=ROOT, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{shlex.join(command)} failed:\n{errors.read()}")
        cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
        return Cost(wall_s, cpu_s, peak_mb, output.read(1000))


def name_of(case: Case) -> str:
    return case.command.split()[0]


def row(case: Case, inputs: Path) -> str:
    given = str(inputs / case.input) if case.input else ""
    with tempfile.TemporaryDirectory() as out:
        words = [
            word.replace("$IN", given).replace("$OUT", f"{out}/command")
            for word in shlex.split(case.command)
        ]
        command = cost_of("-m", "orch", *words)
        script = _TIMED_CALL.format(function=case.call.partition("(")[0], call=case.call)
        call = cost_of("-c", script, given, f"{out}/call")
    return (
        f"| `{name_of(case)}` | {case.about} | {command.wall_s:.1f} | {command.cpu_s:.1f} "
        f"| {command.peak_mb:.0f} | {float(call.output):.2f} | {call.peak_mb:.0f} |"
    )


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("commands", nargs="*", help="by default, all")
    flags.add_argument("--inputs", type=Path, help="keep the inputs in this folder, for next time")
    given = flags.parse_args()
    if unknown := set(given.commands) - set(map(name_of, CASES)):
        flags.error(f"no case times {', '.join(unknown)}")
    cases = [case for case in CASES if name_of(case) in given.commands or not given.commands]
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Path(given.inputs or scratch).absolute()
        inputs.mkdir(exist_ok=True)
        cost_of("-m", "benchmarks.wide_inputs", inputs, *filter(None, (c.input for c in cases)))
        print("| Command | Input | Seconds | CPU seconds | MB | Python call: seconds | MB |")
        print("|---|---|---:|---:|---:|---:|---:|")
        for case in cases:
            print(row(case, inputs), flush=True)


if __name__ == "__main__":
    main()
