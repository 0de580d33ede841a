import json

import pytest

import orch
from orch.datasets.frames import dataset_frames
from tests import support
from tests.datasets import builders as make
from tests.datasets.hub_server import TOKEN, hub

TASKS = [f"task_{letter}" for letter in "abcdefg"] + ["zip_the_Bag"]


@pytest.fixture
def abc_hub(tmp_path):
    for task in TASKS:
        (folder := tmp_path / "repo/data/train" / task / "episode_1f").mkdir(parents=True)
        (folder / "episode.mcap").write_bytes(b"0" * 42)
    with hub(tmp_path / "repo", tmp_path / "home", gated=True) as server:
        yield server


def query(server, *arguments, token=TOKEN, status=0):
    variables = server.variables | ({"HF_TOKEN": token} if token else {})
    return support.orch("abc-query", *arguments, env=variables, status=status)


def test_tasks_are_listed_from_every_page(abc_hub):
    assert query(abc_hub).stdout.split() == TASKS


def test_contains_ignores_case_and_looks_past_the_first_page(abc_hub):
    assert query(abc_hub, "--contains", "bAG", "--limit", 1).stdout.split() == ["zip_the_Bag"]


def test_a_limit_stops_the_paging_and_says_so(abc_hub):
    listing = json.loads(query(abc_hub, "--limit", 2, "--json").stdout)
    assert ([item["name"] for item in listing["items"]], listing["more"]) == (TASKS[:2], True)
    assert sum("/tree/" in path for _, path in abc_hub.requests) == 1


def test_a_task_lists_episodes_and_an_episode_lists_files(abc_hub):
    assert query(abc_hub, "--task", "task_a").stdout == "episode_1f\n"
    assert query(abc_hub, "--task", "task_a", "--episode", "1f").stdout == "episode.mcap\t42\n"


@pytest.mark.parametrize(
    ("token", "advice"),
    [(None, "no token was found"), ("hf_refused", "Your token has no access")],
)
def test_a_refusal_is_explained(abc_hub, token, advice):
    said = query(abc_hub, token=token, status=2).stderr
    assert advice in said and "huggingface.co/datasets/XDOF/ABC-130k" in said
    assert "hf_refused" not in said


def test_an_unknown_task_is_named(abc_hub):
    assert "no folder data/train/juggle" in query(abc_hub, "--task", "juggle", status=2).stderr


def test_an_episode_needs_its_task():
    with pytest.raises(orch.BadInputError, match="needs the --task"):
        orch.abc_query(episode="1f")


def test_ingesting_by_hub_name_downloads_only_what_it_needs(tmp_path):
    command = ("ingest", "--input", "owner/name", "--out", "run")
    with hub(make.lerobot_v3(tmp_path / "repo"), tmp_path / "home") as server:

        def downloaded(*flags):
            support.orch(*command, *flags, env=server.variables, cwd=tmp_path)
            paths = [p for verb, p in server.requests if verb == "GET" and "/resolve/" in p]
            return sorted(path.rpartition("/")[2] for path in paths if "/meta/" not in path)

        assert downloaded("--dry-run") == []
        assert downloaded("--limit", 2) == ["file-000.mp4", "file-000.parquet"]
        downloaded("--resume")
    episodes = list(orch.Run(tmp_path / "run").each_episode())
    assert [make.column(each, "action")[0][0] for each in episodes] == [0, 1, 2, 3]
    assert make.number_of(next(dataset_frames(episodes[3]))["top"]) == 5


def test_a_video_that_the_hub_lacks_is_only_noted(tmp_path):
    with hub(make.lerobot_v21(tmp_path / "repo"), tmp_path / "home") as server:
        flags = ("--input", "owner/name", "--split", "val", "--out", "run", "--json")
        done = support.orch("ingest", *flags, env=server.variables, cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (result["episodes"], result["absent_video"]) == (1, 1)
