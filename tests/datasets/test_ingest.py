import numpy as np
import pytest

import orch
from tests import support
from tests.datasets import builders as make
from tests.datasets.builders import column, ingested


class CsvReader(orch.Reader):
    @classmethod
    def detects(cls, path):
        return any(path.glob("*.csv"))

    def entries(self):
        for file in sorted(self.path.glob("*.csv")):
            yield orch.Entry(file.stem, file, lambda file=file: self.read(file))

    def read(self, file):
        rows = np.loadtxt(file, delimiter=",", ndmin=2)
        return orch.Demonstration(state=rows[:, :2], action=rows[:, 2:], control_hz=10)


@pytest.fixture
def csv_folder(tmp_path):
    (folder := tmp_path / "set").mkdir()
    (folder / "first.csv").write_text("1,2,3\n4,5,6\n")
    return folder


@pytest.mark.parametrize(
    ("source", "build"),
    [
        ("lerobot", make.lerobot_v21),
        ("droid", make.droid),
        ("hdf5", lambda root: make.libero(root / "demo.hdf5")),
        ("aloha", make.aloha),
        ("egodex", make.egodex),
        ("abc", make.abc),
    ],
)
def test_the_source_is_detected_and_a_dry_run_writes_nothing(tmp_path, source, build):
    for path in (build(tmp_path / "set"), tmp_path / "set"):
        found = orch.ingest(path, tmp_path / "run", limit=1, dry_run=True)
        assert (found.source, found.episodes) == (source, 1)
    assert not (tmp_path / "run").exists()


def test_a_folder_of_two_formats_needs_a_source(tmp_path):
    make.aloha(tmp_path / "set")
    make.abc(tmp_path / "set")
    with pytest.raises(orch.BadInputError, match="holds aloha and abc data"):
        orch.ingest(tmp_path / "set", dry_run=True)
    assert len(ingested(tmp_path / "set", source="abc")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Cannot tell the format"),
        ({"source": "alhoa"}, "Did you mean 'aloha'"),
        ({"source": "droid"}, "Found no droid episodes"),
        ({"source": "pathlib:Path"}, "not a subclass of orch.Reader"),
        ({"source": "aloha", "annotations": "mine.json"}, "takes no --annotations"),
        ({"limit": 0}, "at least 1"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(csv_folder, options, message):
    with pytest.raises(orch.BadInputError, match=message):
        orch.ingest(csv_folder, csv_folder / "run", **options)
    assert not (csv_folder / "run").exists()


def test_a_path_that_does_not_exist(tmp_path):
    with pytest.raises(orch.BadInputError, match="nowhere does not exist"):
        orch.ingest(tmp_path / "nowhere", dry_run=True)


def test_datasets_of_the_same_name_have_different_ids(tmp_path):
    files = [make.robomimic(tmp_path / folder / "demo.hdf5") for folder in "ab"]
    assert len({ingested(file)[0].row["episode_id"] for file in files}) == 2


def test_hidden_files_and_loops_of_links_are_passed_over(tmp_path):
    make.aloha(tmp_path / "set")
    (tmp_path / "set/._episode_0.hdf5").write_text("a resource fork")
    (tmp_path / "set/again").symlink_to(tmp_path / "set")
    assert len(ingested(tmp_path / "set")) == 1


def test_resuming_gives_the_same_rows_and_reads_no_episode_twice(tmp_path):
    files = [make.aloha(tmp_path / "set" / task, n) for task in "abc" for n in (0, 1)]
    ingested(tmp_path / "set", out=tmp_path / "whole")
    assert len(ingested(tmp_path / "set", out=tmp_path / "parts", limit=3)) == 3
    files[0].write_text("never opened again")
    ingested(tmp_path / "set", out=tmp_path / "parts", resume=True)
    for table in ("episodes", "steps"):
        assert support.rows(tmp_path / "parts", table) == support.rows(tmp_path / "whole", table)


def test_a_run_takes_no_other_dataset(tmp_path):
    first, second = (make.aloha(tmp_path / name) for name in "ab")
    orch.ingest(first, tmp_path / "run")
    with pytest.raises(orch.BadInputError, match="Add --resume"):
        orch.ingest(first, tmp_path / "run")
    with pytest.raises(orch.BadInputError, match="dataset: input was"):
        orch.ingest(second, tmp_path / "run", resume=True)


def test_a_users_reader_by_reference(csv_folder):
    (episode,) = ingested(csv_folder, source="tests.datasets.test_ingest:CsvReader")
    assert (column(episode, "action"), column(episode, "time")) == ([[3], [6]], [0, 0.1])


def test_a_users_reader_by_entry_point_is_detected(csv_folder, tmp_path, monkeypatch):
    (package := tmp_path / "site/mine-1.0.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    points = "[orch.readers]\ncsv = tests.datasets.test_ingest:CsvReader\n"
    (package / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(package.parent)
    assert ingested(csv_folder)[0].row["source"] == "csv"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"limit": 1}, "--limit would leave some out"), ({"split": "val"}, "split was None")],
)
def test_resuming_cannot_make_do_with_fewer_episodes(tmp_path, options, message):
    orch.ingest(make.lerobot_v21(tmp_path / "set"), tmp_path / "run")
    with pytest.raises(orch.BadInputError, match=message):
        orch.ingest(tmp_path / "set", tmp_path / "run", resume=True, **options)
