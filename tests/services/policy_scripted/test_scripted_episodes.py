import numpy as np
import pytest

from orch_common.errors import BadInputError
from orch_common.records import Observation
from orch_common.v1 import policy_pb2
from orch_scripted.policy import Options, ScriptedPolicy
from tests.services.policy_scripted.kitchen import crowded

KITCHEN = crowded()


def first_chunk(instruction="put the milk on the plate", options=None, **start):
    start = policy_pb2.Start(instruction=instruction, layout=KITCHEN.layout, **start)
    episode = ScriptedPolicy(options or Options()).start(start)
    return episode.act(Observation(scene=KITCHEN.scene()))


def test_the_first_chunk_logs_the_grounding():
    step = {"verb": "place", "target": "milk_1", "destination": "plate_1", "relation": "on"}
    assert first_chunk().debug["grounding"] == [step]


def test_without_a_grounding_it_says_why_and_holds_still():
    chunk = first_chunk("put the giraffe on the plate", Options(noise=0.5))
    assert chunk.debug["grounding"] == []
    assert "giraffe" in chunk.debug["reason"]
    assert (np.array(chunk.actions) == [0, 0, 0, 0, 0, 0, -1]).all()


def test_the_suite_task_and_start_make_no_difference():
    other = first_chunk(suite="libero_goal", task_id=3, init_index=9, seed=5)
    assert np.array_equal(first_chunk().actions, other.actions)


def test_noise_follows_the_seed_and_spares_the_gripper():
    one, same, other = (
        np.array(first_chunk(options=Options(noise=0.3), seed=seed).actions) for seed in (1, 1, 2)
    )
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)
    assert np.abs(one).max() <= 1
    assert np.array_equal(one[:, 6], np.array(first_chunk().actions)[:, 6])


def test_a_share_of_episodes_draw_one_of_the_faults():
    options = Options(fault=("drops", "freezes"), fault_rate=0.5)
    drawn = [first_chunk("", options, seed=seed).debug["fault"] for seed in range(100)]
    assert set(drawn) == {None, "drops", "freezes"}
    assert 35 < drawn.count(None) < 65


def test_a_wrong_object_is_logged_apart_from_the_true_grounding():
    debug = first_chunk(options=Options(fault=("wrong_object",))).debug
    assert (debug["grounding"][0]["target"], debug["fault_fired"]) == ("milk_1", "wrong_object")


def test_options_are_part_of_the_identity():
    plain, noisy = (ScriptedPolicy(each).describe() for each in (Options(), Options(noise=0.1)))
    assert plain.privileged
    assert plain.identity != noisy.identity


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fault": ("dorps",)}, "Did you mean 'drops'"),
        ({"noise": -1}, "'noise'"),
        ({"noise": float("nan")}, "'noise'"),
        ({"fault_rate": 1.5}, "'fault_rate'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(BadInputError, match=message):
        Options(**options)


def test_a_simulator_without_a_privileged_scene_is_refused():
    policy = ScriptedPolicy(Options())
    with pytest.raises(BadInputError, match="privileged layout"):
        policy.start(policy_pb2.Start())
    with pytest.raises(BadInputError, match="pose of every body"):
        policy.start(policy_pb2.Start(layout=KITCHEN.layout)).act(Observation())
