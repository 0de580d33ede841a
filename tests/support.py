"""Helpers for tests that run the `orch` command, or servers of their own."""

import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from orch.store.schema import TIMINGS
from orch_common.server import Server

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
ORCH = str(Path(sys.executable).with_name("orch"))


def orch(*arguments, status=0, cwd=ROOT, **options):
    """Run the installed command, and check its exit status."""
    done = subprocess.run(
        [ORCH, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@contextmanager
def orch_in_background(*arguments, **options):
    command = [ORCH, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, cwd=ROOT, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


@contextmanager
def serving(servicer, address="127.0.0.1:0"):
    """A real server in this process; gives its address."""
    with closing(Server(servicer.service, address)) as server:
        server.serve(servicer)
        yield server.address


def wait_until(condition, timeout_s=300):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def rows(run, table="episodes"):
    """A table's rows without timings, in an order that does not depend on how they were run."""
    found = [
        {name: value for name, value in row.items() if name not in TIMINGS}
        for file in Path(run, table).glob("*.parquet")
        for row in pq.read_table(file).to_pylist()
    ]
    return sorted(found, key=lambda row: (row["episode_id"], row.get("step", 0)))
