"""Signals and closed pipes, through the installed command."""

import os
import signal
import subprocess
import threading
import time

import pytest

import orch
from orch.store.writer import RunWriter
from tests import support
from tests.support import ORCH, orch_in_background, rows
from tests.toy import LineSim


def test_ctrl_c_in_the_last_write_stores_each_episode_once(sweep, run, monkeypatch):
    write = RunWriter._write_group

    def interrupted(*arguments):
        write(*arguments)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.05)

    monkeypatch.setattr(RunWriter, "_write_group", interrupted)
    monkeypatch.setattr("orch.store.writer._MAX_GROUP_BYTES", 0)
    with pytest.raises(KeyboardInterrupt) as stop:
        sweep()
    assert "--resume" in stop.value.__notes__[0]
    assert len(rows(run)) == 1


def test_ctrl_c_ends_a_stuck_sweep_when_another_library_handles_it_too(run):
    signal.siginterrupt(signal.SIGINT, False)  # as importing Polars does
    released, main = threading.Event(), threading.get_ident()

    class Stuck(LineSim):
        def reset(self, reset):
            if (reset.task_id, reset.init_index) == (0, 0):
                time.sleep(0.2)
                signal.pthread_kill(main, signal.SIGINT)
            if not released.wait(20):
                released.set()
            return super().reset(reset)

    with pytest.raises(KeyboardInterrupt):
        orch.sweep(sim=Stuck(), policy="random", out=run)
    assert not released.is_set()
    released.set()


def test_a_stopped_sweep_leaves_no_thread_waiting_to_hand_in_episodes(sweep, monkeypatch):
    def interrupted(*arguments):
        time.sleep(0.3)  # while the others fill the queue
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    monkeypatch.setattr(RunWriter, "add", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sweep(episodes=50)
    support.wait_until(lambda: set(threading.enumerate()) <= before, timeout_s=20)


class SlowToClose(LineSim):
    def close(self):
        print("closing", flush=True)
        time.sleep(0.3)
        print("closed", flush=True)


def test_more_signals_do_not_cut_into_the_cleaning_up(run):
    flags = ["--sim", f"{__name__}:SlowToClose", "--sim-option", "pause_s=0.5", "--out", run]
    with orch_in_background("sweep", "--policy", "random", *flags) as process:
        next(line for line in process.stderr if line.startswith("Evaluating"))
        process.send_signal(signal.SIGHUP)
        assert process.stderr.readline() == "closing\n"
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        closed, last = process.stderr.read().splitlines()
        assert (process.wait(), closed) == (3, "closed")
    assert last.startswith("Stopped. Finished episodes are kept. To resume:")


@pytest.mark.parametrize("flags", [[], ["--csv"]])
def test_a_closed_pipe_is_silent_and_is_no_failed_gate(sweep, run, flags):
    sweep(episodes=1)
    reader, writer = os.pipe()
    os.close(reader)
    command = [ORCH, "query", "select 1", run, *flags]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, b"")


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="only Linux has /dev/full")
def test_output_to_a_full_disk_is_one_line():
    done = subprocess.run(f"'{ORCH}' list >/dev/full", shell=True, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("Error: No space left on device. Free")


def test_an_argument_that_is_not_text_is_refused():
    assert "not UTF-8" in support.orch("report", os.fsdecode(b"caf\xe9"), status=2).stderr
