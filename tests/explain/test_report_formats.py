import csv
import io
import itertools
import json
import resource
import shutil
from collections import Counter

import pytest
from markdown_it import MarkdownIt

import orch
from orch.analyse import action_ranges
from orch.present.report.sections.episodes import sample
from orch.present.report.text import csv_cell, markdown_table
from tests import support
from tests.compare.runs import write_run
from tests.explain.tabletop import Player, Tabletop, dropping, placing

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_the_page_is_written_into_the_run_by_default(mixed_run, tmp_path):
    run = shutil.copytree(mixed_run, tmp_path / "run")
    assert support.orch("report", run, "--no-video").stdout == f"{run / 'report.html'}\n"
    assert "95% interval 4.3-77.7%" in (run / "report.html").read_text()


def test_markdown_gives_the_rate_and_the_causes(mixed_run):
    printed = support.orch("report", mixed_run, "--format", "markdown").stdout
    assert "|  | all | 2/6 | 33.3% | 4.3-77.7% |" in printed
    assert "| drop_no_recover | 3 |" in printed


def test_json_holds_scores_episodes_latency_and_provenance(mixed_run):
    data = json.loads(orch.report(mixed_run, "json").text)
    steps = orch.Run(mixed_run).steps(["latency_ms"])["latency_ms"].drop_null().to_pylist()
    policy = data["latency"]["percentiles"][0]
    assert (data["schema_version"], data["results"]["scores"][0]["successes"]) == (1, 2)
    assert [each["success"] for each in data["episodes"]] == [1, 0, 0, 0, 1, 0]
    assert (policy["calls"], policy["max"]) == (len(steps), max(steps))
    assert data["provenance"]["manifest"]["sim"]["identity"]["name"] == "tabletop"


def test_the_suffix_chooses_the_format(mixed_run, tmp_path):
    with orch.report(mixed_run, out=tmp_path / "new" / "a.csv").path.open(newline="") as file:
        causes = Counter(row["terminal_failure"] for row in csv.DictReader(file))
    assert causes == {"": 2, "drop_no_recover": 3, "no_grasp": 1}


def test_a_report_never_overwrites_results(mixed_run):
    with pytest.raises(orch.BadInputError, match="not overwritten"):
        orch.report(mixed_run, out=mixed_run / "manifest.json")


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_a_run_with_no_episodes_yet_says_that_it_is_incomplete(mixed_run, tmp_path, format):
    shutil.copy(mixed_run / "manifest.json", tmp_path)
    assert "6 did not run" in orch.report(tmp_path, format).text


def test_errors_and_harness_faults_head_the_report(tmp_path):
    def broken(observation):
        raise RuntimeError("no weights")

    tiny = Player(placing().scaled([0.01] * 6 + [1]))
    policy = {"broken": broken, "tiny": tiny}
    orch.sweep(sim=Tabletop(), policy=policy, tasks=0, episodes=3, max_steps=20, out=tmp_path)
    head = orch.report(tmp_path, "markdown").text.split("###")[0]
    assert "near_zero_actions in 3 of 3 episodes of tiny" in head
    assert "RuntimeError: no weights" in head


def test_any_text_stays_text_in_a_markdown_table():
    marks = [*"_*|\\`<>[]()!#&;:~.-+=@$\n", "__", "~~", "&amp;", "<b>", "](x)", "<http://a>"]
    texts = [f"{a}x{b} y{a}{b}" for a, b in itertools.product(marks, repeat=2)]
    tokens = MARKDOWN.parse(markdown_table(["a"], [[text] for text in texts]))
    shown = [[(each.type, each.content) for each in t.children] for t in tokens if t.children]
    assert shown[1:] == [[("text", " ".join(text.split()))] for text in texts]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    assert csv_cell(text) == f"'{text}"


def test_an_instruction_survives_csv(tmp_path):
    text = '=say "hi",\nplease'
    orch.sweep(sim=Tabletop([text]), policy=Player(dropping()), out=tmp_path)
    [row] = csv.DictReader(io.StringIO(orch.report(tmp_path, "csv").text, newline=""))
    assert row["instruction"] == f"'{text}"


def test_videos_cover_each_cause_before_repeating_one(mixed_run):
    rows = sorted(orch.Run(mixed_run).episodes().to_pylist(), key=lambda row: row["init_index"])
    starts = [[int(each.split("/")[3]) for each in sample(rows, count)] for count in (0, 2, 3, 9)]
    assert starts == [[], [1, 2], [1, 2, 0], [1, 2, 3, 5, 0]]


def test_videos_are_bounded_and_not_drawn_twice(mixed_run, tmp_path):
    orch.report(mixed_run, out=tmp_path, videos=2, sim=Tabletop())
    again = orch.report(mixed_run, out=tmp_path, videos=2)
    files = list((tmp_path / "report_files").iterdir())
    assert len(files) == 2
    assert all(f"report_files/{file.name}" in again.text for file in files)
    assert "Videos are missing" not in again.text


def test_an_episode_that_was_run_again_gets_a_new_video(tmp_path):
    def act(observation):
        if breaks and next(calls) > 2:
            raise RuntimeError("out of memory")
        return [0] * 7

    for breaks in (True, False):  # noqa: B007
        calls, settings = itertools.count(), {"tasks": 0, "episodes": 1, "max_steps": 6}
        orch.sweep(sim=Tabletop(), policy=act, out=tmp_path, resume=True, **settings)
        orch.report(tmp_path, videos=1, sim=Tabletop())
    assert len(list((tmp_path / "report_files").iterdir())) == 2


def test_thinning_a_long_run_favours_no_step(tmp_path, monkeypatch):
    monkeypatch.setattr(action_ranges, "_MAX_STEPS", 9)
    run = write_run(tmp_path, {"base": "+" * 30}, actions=lambda _: [[0.0], [1.0], [2.0]])
    (ranges,) = action_ranges.compare_ranges(orch.Run(run), [orch.Run(run)])
    assert ranges.elements[0].policy == (0, 1, 2)


def test_a_report_that_cannot_be_written_leaves_the_earlier_one(mixed_run, tmp_path):
    earlier = orch.report(mixed_run, out=tmp_path / "a.json")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(orch.SetupError, match=r"Cannot write to .*a\.json"):
            orch.report(mixed_run, out=earlier.path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == [earlier.text]


def test_a_link_in_somebody_elses_run_is_not_written_through(mixed_run, tmp_path):
    run = shutil.copytree(mixed_run, tmp_path / "run", ignore=shutil.ignore_patterns("report*"))
    (run / "report.html").symlink_to(tmp_path / "notes")
    with pytest.raises(orch.BadInputError, match="is a link"):
        orch.report(run, videos=0)
    assert not (tmp_path / "notes").exists()
