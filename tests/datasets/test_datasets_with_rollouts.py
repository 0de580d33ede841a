"""The commands that read a run, on ingested data. The examples are those in the docs."""

import json
import re
import shutil

import av
import numpy as np
import pytest

import orch
from orch.analyse.action_ranges import Element, Spread
from orch.policies.replay import ReplayPolicy
from tests import support
from tests.datasets import builders as make

DOCS = (support.ROOT / "docs/datasets.md").read_text()
BY_POLICY = [
    {"policy": "Walker", "episodes": 4, "largest": 1.0},
    {"policy": "dataset", "episodes": 2, "largest": 1.125},
]


def example(language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)
    (block,) = (each for each in blocks if holding in each)
    return block


@pytest.fixture(scope="module")
def runs(rollouts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("together") / "runs"
    shutil.copytree(rollouts, folder / "eval")
    orch.ingest(make.lerobot_v3(folder / "set", 2), folder / "demos")
    return folder


@pytest.fixture(scope="module")
def every_format(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    inputs = {
        "lerobot": make.lerobot_v3(folder / "a"),
        "droid": make.droid(folder / "b", "failure"),
        "robomimic": make.robomimic(folder / "c.hdf5", rewards=[0] * 5),
        "libero": make.libero(folder / "d.hdf5"),
        "aloha": make.aloha(folder / "e"),
        "egodex": make.egodex(folder / "f"),
        "abc": make.abc(folder / "g"),
    }
    return {name: orch.ingest(path, folder / name).path for name, path in inputs.items()}


def test_one_duckdb_query_covers_rollouts_and_demonstrations(runs):
    assert (
        orch.query(example("sql", "FROM steps"), runs / "eval", runs / "demos").to_pylist()
        == BY_POLICY
    )


def test_one_daft_query_covers_rollouts_and_demonstrations(runs, monkeypatch):
    monkeypatch.chdir(runs.parent)
    monkeypatch.setenv("DO_NOT_TRACK", "true")
    exec(example("python", "import daft"), names := {})
    assert names["result"] == BY_POLICY


def test_all_formats_and_rollouts_are_one_table(runs, every_format):
    sql = (
        "SELECT count(DISTINCT source) AS sources, count(DISTINCT episode_id) AS ids FROM episodes"
    )
    assert orch.query(sql, runs / "eval", *every_format.values()).to_pylist() == [
        {"sources": 6, "ids": 14}
    ]


def test_the_reader_in_the_docs(tmp_path, monkeypatch):
    (tmp_path / "docs_reader.py").write_text(example("python", "NpzReader"))
    monkeypatch.syspath_prepend(tmp_path)
    np.savez(tmp_path / "one.npz", qpos=make.ramp(2), ctrl=make.ramp(3))
    (episode,) = make.ingested(tmp_path, source="docs_reader:NpzReader")
    assert make.column(episode, "action") == make.ramp(3).tolist()


def test_every_format_has_a_report(every_format):
    for run in every_format.values():
        orch.report(run, videos=1)
        suite = orch.Run(run).episodes(["suite"])["suite"][0].as_py()
        assert suite in (run / "report.html").read_text()


def test_explain_names_a_cause_for_a_failed_demonstration(every_format):
    cause = support.rows(every_format["robomimic"])[0]["terminal_failure"]
    assert cause in support.orch("explain", every_format["robomimic"], "--json").stdout


def test_demonstrations_are_not_replayed_from_the_benchmarks_starts(every_format):
    with pytest.raises(orch.BadInputError, match="holds demonstrations"):
        ReplayPolicy(every_format["libero"])


def test_replay_shows_a_datasets_own_pictures(every_format, tmp_path):
    run, out = every_format["aloha"], tmp_path / "replay.mp4"
    episode_id = support.rows(run)[0]["episode_id"]
    support.orch("replay", run, episode_id, "--out", out, "--no-captions", "--size", 32)
    with av.open(out) as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert [make.number_of(each) for each in pictures[:5]] == [0, 1, 2, 3, 4]


def test_the_report_sets_action_ranges_beside_the_demonstrations(runs, every_format):
    demos = ("--demos", runs / "demos", "--demos", every_format["aloha"])
    report = json.loads(support.orch("report", runs / "eval", *demos, "--format", "json").stdout)
    (comparison,) = report["action_ranges"]["comparisons"]
    assert comparison["against"] == ["set"]  # ALOHA's actions have another size
    gripper = comparison["elements"][1]
    assert (gripper["name"], gripper["suspicion"]) == ("gripper", "outside their range")
    assert gripper["policy"] == {"low": -1, "median": -1, "high": -1}
    shown = np.r_[make.ramp(2, 0)[:, 1], make.ramp(2, 1)[:, 1]]
    assert list(gripper["demonstrations"].values()) == pytest.approx(
        np.percentile(shown, [1, 50, 99])
    )


@pytest.mark.parametrize(
    ("demos", "words"), [("lerobot", "outside their range"), ("egodex", "no demonstration has")]
)
@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_pages_show_the_ranges(runs, every_format, tmp_path, name, demos, words):
    orch.report(runs / "eval", out=tmp_path / name, videos=0, demos=[every_format[demos]])
    assert words in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    ("low", "high", "suspicion"),
    [
        (-0.7, 0.9, None),
        (-0.05, 0.05, "much narrower"),
        (-20, 20, "much wider"),
        (0, 1, "never negative"),
        (-1, 0, "never positive"),
        (2, 4, "outside their range"),
    ],
)
def test_a_wrong_scale_or_sign_is_marked(low, high, suspicion):
    assert Element("x", Spread(low, low, high), Spread(-1, 0, 1)).suspicion == suspicion
