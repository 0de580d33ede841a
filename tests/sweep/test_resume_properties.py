"""Any history of mishaps ends in the rows of a sweep that had none."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import orch
from orch.store.writer import RunWriter
from tests.properties import seeded
from tests.support import rows
from tests.toy import LineSim

EPISODES, PLANNED = 2, 6


def sweep(run, broken=(), **settings):
    def policy(seen):
        if seen.step == 1 and seen.start.task_id * EPISODES + seen.start.init_index in broken:
            raise MemoryError
        return [seen.rng.uniform(0, 0.9), 0]

    settings = {"episodes": EPISODES, "resume": True} | settings
    return orch.sweep(orch.Progress(), sim=LineSim(), policy=policy, out=run, **settings)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    sweep(run := tmp_path_factory.mktemp("undisturbed"))
    return rows(run), rows(run, "steps")


def attempt(run, stop_after, commits, broken, workers):
    add, added = RunWriter.add, iter(range(PLANNED))

    def add_or_stop(writer, episode):
        if (number := next(added)) == stop_after:
            raise KeyboardInterrupt
        add(writer, episode)
        if number in commits:
            writer.commit()

    with pytest.MonkeyPatch.context() as patched, suppress(KeyboardInterrupt):
        patched.setattr(RunWriter, "add", add_or_stop)
        sweep(run, broken, workers=workers)


def damage(run, table, which, harm):
    """What a kill between two renames, or a copy that broke off, leaves."""
    if files := sorted((run / table).iterdir()):
        harm(files[which % len(files)])


places = st.integers(0, PLANNED)
attempts = st.tuples(places, st.sets(places), st.sets(places, max_size=2), st.integers(1, 3))
harms = st.sampled_from([lambda file: None, os.unlink, lambda file: os.truncate(file, 50)])
damages = st.tuples(st.sampled_from(["episodes", "steps"]), places, harms)


@seeded(12)
@given(st.lists(st.tuples(attempts, damages), min_size=1, max_size=3))
def test_any_mishaps_resume_to_the_rows_of_an_undisturbed_sweep(undisturbed, history):
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder)
        for how, afterwards in history:
            attempt(run, *how)
            stored = orch.Run(run).episodes(["episode_id"])["episode_id"]
            assert len(stored.unique()) == len(stored)
            damage(run, *afterwards)
        assert sweep(run).complete
        assert (rows(run), rows(run, "steps")) == undisturbed
