import pyarrow as pa
import pytest

import orch
from orch.analyse.causes import MEANINGS, Cause
from orch.analyse.labels import Labeller
from orch.store.schema import StoredEpisode
from tests.explain.tabletop import Moves, dropping, missing, placing
from tests.toy import LineSim, Walker

STILL = [0, 0, 0]


def kinds(row):
    return [event["kind"] for event in row["events"]]


@pytest.mark.parametrize(
    ("cause", "task", "moves", "evidence"),
    [
        ("no_grasp", 0, missing(), "Closed on nothing once, at best 5.0 cm from bowl."),
        ("wrong_object", 0, Moves().lift("cup").put(), "Picked up cup instead of bowl."),
        ("grasp_no_lift", 0, Moves().to("bowl").close().open(), "raised it only 0.0 cm"),
        ("drop_no_recover", 0, dropping(), "Opened the gripper and dropped bowl by 15.0 cm"),
        ("re_grasp", 0, dropping().lift("bowl").act(STILL, 1), "grasped it again"),
        ("missed_target", 0, Moves().lift("bowl").put(y=0.12), "12.0 cm from the middle of plate"),
        ("missed_target", 0, Moves().lift("bowl").to("plate", z=0.03).act(STILL, 1), "Held bowl"),
        ("collision", 0, Moves().act([0.5, 0, 0], 1), "Pushed against wall"),
        ("stalled", 0, Moves().to("bowl", z=0.15).act(STILL, 1), "before taking hold of bowl"),
        ("stalled", 0, Moves().lift("bowl").act(STILL, 1), "holding bowl"),
        ("stalled", 0, Moves().to("bowl").close(), "holding bowl"),
        ("not_actuated", 1, Moves().to("cup", z=0.1).act([0, 0.1, 0], 1), "Never touched drawer"),
        ("partly_actuated", 1, Moves().pull(0.08), "through 40% of its range"),
        ("part_skipped", 2, placing(), "Met on(bowl, plate), but never reached drawer."),
        ("goal_undone", 2, placing().act(STILL, 9).lift("plate").put(y=0.1), "later undone"),
    ],
)
def test_a_staged_mistake_gets_its_cause(play, cause, task, moves, evidence):
    row = play(moves, task)
    assert (row["terminal_failure"], row["harness_faults"]) == (cause, [])
    assert evidence in row["failure_evidence"]


def test_running_out_of_steps_while_carrying_is_a_timeout(play):
    row = play(placing(), max_steps=40)
    assert (row["terminal_failure"], row["failure_step"]) == ("timeout", 40)


def test_a_success_has_events_but_no_cause(play):
    row = play(placing())
    assert kinds(row) == ["reach", "grasp", "lift", "goal_met"]
    assert (row["terminal_failure"], row["progress"]) == (None, 1.0)


def test_the_failure_step_is_the_one_that_opened_the_gripper(play):
    assert play(dropping())["failure_step"] == len(Moves().lift("bowl").actions) + 1


def test_letting_go_above_the_destination_is_no_drop(play):
    row = play(Moves().lift("bowl").to("plate", z=0.15).open())
    assert row["success"]
    assert kinds(row) == ["reach", "grasp", "lift", "release", "goal_met"]


def test_a_recovery_shows_in_the_events_of_a_success(play):
    row = play(dropping().lift("bowl").put())
    assert kinds(row) == ["reach", "grasp", "lift", "drop", "re_grasp", "lift", "goal_met"]


def test_closing_several_times_is_no_re_grasp(play):
    row = play(Moves().close().open().close().open().lift("bowl").put())
    assert kinds(row) == ["miss", "miss", "reach", "grasp", "lift", "goal_met"]


def test_heights_are_measured_from_where_the_object_started(play):
    heights = play(dropping(), max_steps=70)["sketch"]["height_mm"]
    assert (heights[0], max(heights), heights[-1]) == (0, 150, 0)


@pytest.mark.parametrize(
    ("task", "moves", "progress"),
    [
        (0, Moves().act(STILL, 1), 0),
        (0, missing(), 0.25),
        (0, dropping(), 0.75),
        (2, placing(), 0.5),
    ],
)
def test_progress_counts_stages_and_goals(play, task, moves, progress):
    assert play(moves, task)["progress"] == progress


def without_objects(run, index):
    run = orch.Run(run)
    episode = run.episode(f"arm/table/0/{index}/7/text")
    row = {name: episode.row[name] for name in ("status", "suite", "task_id", "final_state")}
    Labeller(run.manifest).label(StoredEpisode(row, episode.steps.select(["state", "action"])))
    return row


def test_without_object_data_a_drop_is_not_claimed(mixed_run):
    row = without_objects(mixed_run, 1)
    assert (row["terminal_failure"], kinds(row)) == ("stalled", ["close", "open", "stall"])


def test_without_object_data_fingers_that_meet_show_a_missed_grasp(mixed_run):
    assert without_objects(mixed_run, 2)["terminal_failure"] == "no_grasp"


@pytest.mark.parametrize(("speed", "cause"), [(0.0, "stalled"), (0.01, "timeout")])
def test_any_simulator_gets_what_its_signals_support(play, speed, cause):
    row = play(None, sim=LineSim(), policy=Walker(speed))
    assert (row["terminal_failure"], row["harness_faults"]) == (cause, [])


@pytest.mark.parametrize(
    "steps",
    [
        {},
        {"action_json": ['"left"']},
        {"state": [[1.0], [1.0, 2.0]], "action": [[0.0] * 3, None]},
        {"state": [[float("nan")] * 8] * 12, "action": [[float("inf")] * 7] * 12},
        {"state": [None, [0.0] * 8], "action": [[], []]},
    ],
)
def test_odd_or_missing_columns_still_give_a_cause(mixed_run, steps):
    episode = StoredEpisode({"status": "failure"}, pa.table(steps))
    Labeller(orch.Run(mixed_run).manifest).label(episode)
    assert episode.row["terminal_failure"] == "unexplained"


def test_every_cause_has_a_meaning():
    assert set(MEANINGS) == set(Cause)
