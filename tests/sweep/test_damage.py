"""Run folders that are full, read-only, half copied or in use."""

import errno
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import orch
from orch.store.writer import RunWriter
from tests.support import rows
from tests.toy import LineSim


class NeverOpened(LineSim):
    def __init__(self):
        pytest.fail("a server was loaded first")


def both_tables(run):
    return rows(run), rows(run, "steps")


@pytest.mark.parametrize("table", ["episodes", "steps"])
@pytest.mark.parametrize("bytes_left", [0, 100])
def test_resuming_replaces_a_file_that_was_cut_short(sweep, run, table, bytes_left):
    sweep(episodes=1)
    whole, file = both_tables(run), min((run / table).iterdir())
    os.truncate(file, bytes_left)
    with pytest.raises(orch.BadInputError, match=rf"(?s){file.name}.*--resume"):
        list(orch.Run(run).each_episode())
    assert sweep(episodes=1, resume=True).complete
    assert both_tables(run) == whole
    assert (run / "abandoned" / table / file.name).stat().st_size == bytes_left


@pytest.mark.parametrize(
    "content",
    [None, "", '{"format_version": 1, "pla', "[]", '{"format_version": 1, "sim": {"workers": []}}'],
)
def test_a_lost_or_cut_manifest_is_named_and_nothing_is_overwritten(sweep, run, content):
    sweep(episodes=1)
    whole, manifest = both_tables(run), run / "manifest.json"
    manifest.unlink() if content is None else manifest.write_text(content)
    for attempt in (lambda: orch.Run(run), lambda: sweep(episodes=1, resume=True)):
        with pytest.raises(orch.BadInputError, match=r"manifest\.json.*restore it from a copy"):
            attempt()
    assert both_tables(run) == whole


def test_stray_files_are_not_results(sweep, run):
    sweep(episodes=1)
    (run / ".partial" / "left over").mkdir()
    for name in ("episodes/._1.parquet", "episodes/notes.txt", ".partial/half"):
        (run / name).write_text("x")
    assert sweep(episodes=2, resume=True).tally.scored == 6
    assert not list((run / ".partial").iterdir())


def test_a_file_managers_copy_is_not_counted_twice(sweep, run):
    sweep(episodes=1)
    file = min((run / "episodes").iterdir())
    shutil.copy(file, file.with_stem(f"{file.stem} (1)"))
    with pytest.raises(orch.BadInputError, match="count twice"):
        orch.summarise(orch.Run(run))


def test_someone_elses_table_among_the_episodes_is_named(sweep, run):
    sweep(episodes=1)
    pq.write_table(pa.table({"status": ["success"]}), run / "episodes/mine.parquet")
    with pytest.raises(orch.BadInputError, match=r"mine\.parquet: it has no column"):
        orch.summarise(orch.Run(run))


def test_the_top_of_an_empty_disk_takes_a_run(sweep, run):
    (run / "lost+found").mkdir(parents=True)
    assert sweep(episodes=1).complete


def test_a_read_only_folder_is_refused_before_servers_load(sweep, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    with pytest.raises(orch.SetupError, match=r"read-only.*another --out"):
        sweep(sim=NeverOpened)


@pytest.mark.parametrize("name", ["x" * 300, "file/run"])
def test_an_impossible_folder_is_named(sweep, tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(orch.SetupError, match="Cannot write to"):
        sweep(out=tmp_path / name)


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_sweep_on_a_folder_is_refused_before_servers_load(sweep, run, resume):
    with (
        RunWriter(run, sweep(episodes=1).manifest, resume=True),
        pytest.raises(orch.BadInputError, match="Another orch is writing"),
    ):
        sweep(sim=NeverOpened, resume=resume)


def test_sweeps_that_start_in_one_second_get_a_folder_each(sweep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "strftime", lambda *arguments: "now")
    with ThreadPoolExecutor(3) as pool:
        summaries = list(pool.map(lambda _: sweep(out=None, episodes=1), range(3)))
    assert sorted(each.path.name for each in summaries) == ["now", "now_2", "now_3"]


@pytest.mark.parametrize("syncs_that_fit", [1, 2])  # the manifest's, then the steps'
def test_a_full_disk_leaves_an_incomplete_run_to_resume(sweep, run, monkeypatch, syncs_that_fit):
    room = iter(range(syncs_that_fit))

    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "a library's own words")

    sweep(episodes=2)
    stored = both_tables(run)
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", sync)
        with pytest.raises(orch.StoppedError, match=r"No space left on device\. Free") as stopped:
            sweep(resume=True)
    assert stopped.value.summary.tally.missing == 6
    assert both_tables(run) == stored
    assert sweep(resume=True).complete
