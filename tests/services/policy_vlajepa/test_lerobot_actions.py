from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from orch_common import batching
from orch_common.errors import BadInputError
from orch_common.records import Observation
from orch_common.v1.policy_pb2 import Start
from orch_vlajepa.model import ChunkModel, Query
from tests.services.policy_vlajepa.direct import CASES, Direct, serve
from tests.services.policy_vlajepa.flow_checkpoints import WRITERS


@pytest.fixture(scope="module")
def vla_jepa(tiny_vla_jepa):
    return serve(tiny_vla_jepa)


@pytest.fixture(scope="module")
def expected(tiny_vla_jepa):
    direct = Direct(tiny_vla_jepa)
    return np.array([[direct.chunk(case, number, 7) for number in range(2)] for case in CASES])


def in_one_batch(folder, monkeypatch, chunks):
    """Every case's chunks, with the batcher made to wait for all of them at each step."""
    monkeypatch.setattr(batching, "_PATIENCE_PER_PASS", 1e12)
    monkeypatch.setattr(batching, "_MAX_PATIENCE_S", 3600)
    sizes, predict = [], ChunkModel.predict
    monkeypatch.setattr(ChunkModel, "predict", lambda m, q: sizes.append(len(q)) or predict(m, q))
    policy = serve(folder)
    episodes = [policy.start(Start(instruction=case.task, seed=case.seed)) for case in CASES]

    def run(episode, case):
        return [episode.act(case.observation).actions for _ in range(chunks)]

    with ThreadPoolExecutor(len(CASES)) as pool:
        actions = np.array(list(pool.map(run, episodes, CASES)))
    assert sizes[-chunks:] == [len(CASES)] * chunks
    return actions


def test_vla_jepa_alone_matches_a_direct_call(vla_jepa, expected):
    ours = np.array([case.through(vla_jepa, chunks=2) for case in CASES])
    assert ours.shape == (3, 2, 7, 7)
    assert np.abs(ours - expected).max() < 1e-5


def test_vla_jepa_in_a_mixed_batch_matches_direct_calls(tiny_vla_jepa, expected, monkeypatch):
    assert np.abs(in_one_batch(tiny_vla_jepa, monkeypatch, chunks=2) - expected).max() < 1e-5


def test_the_comparison_would_notice_unmirrored_or_swapped_frames(tiny_vla_jepa, expected):
    for mistake in ({"mirror": False}, {"cameras": ("wrist:image", "agentview:image2")}):
        wrong = CASES[0].through(serve(tiny_vla_jepa, **mistake))[0]
        assert np.abs(wrong - expected[0, 0]).max() > 1e-4


def test_noise_differs_between_chunks_and_episodes(vla_jepa):
    first, second = CASES[0].through(vla_jepa, chunks=2)
    assert vla_jepa.describe().deterministic
    assert np.abs(first - second).max() > 0.01
    assert np.abs(first - CASES[0].through(vla_jepa, seed=99)[0]).max() > 0.01


def test_act_matches_a_direct_call_in_a_batch(tiny_act, monkeypatch):
    direct = [[Direct(tiny_act).chunk(case)] for case in CASES]
    assert np.abs(in_one_batch(tiny_act, monkeypatch, chunks=1) - direct).max() < 1e-5


@pytest.mark.parametrize("kind", ["smolvla", "pi05"])
def test_a_flow_policy_matches_direct_calls_in_a_batch(kind, tmp_path, monkeypatch):
    folder = WRITERS[kind](tmp_path, monkeypatch)
    direct = Direct(folder)
    expected = [[direct.chunk(case, noise_width=32)] for case in CASES]
    assert np.abs(in_one_batch(folder, monkeypatch, chunks=1) - expected).max() < 1e-5


def test_the_executed_length_and_cameras_are_options_and_are_recorded(tiny_act):
    policy = serve(tiny_act, chunk=8, cameras=("wrist:image", "agentview:image2"))
    details = policy.describe().identity.details
    assert (details["chunk"], details["cameras"]) == ("8", "wrist:image,agentview:image2")
    assert CASES[0].through(policy).shape == (1, 8, 7)


@pytest.mark.parametrize(
    ("observation", "cause"),
    [
        (Observation(None, CASES[0].observation.images), "state must be 8 numbers"),
        (Observation(np.full(8, np.nan), CASES[0].observation.images), "state is not finite"),
        (Observation(np.zeros(8)), "lacks the image"),
    ],
)
def test_an_incomplete_observation_is_an_error(vla_jepa, observation, cause):
    episode = vla_jepa.start(Start())
    with pytest.raises(BadInputError, match=cause):
        episode.act(observation)
    episode.close()


@pytest.mark.parametrize(
    ("task", "image", "cause"),
    [
        (None, np.zeros((3, 2, 2), np.float32), "task is absent"),
        ("", np.full((3, 2, 2), 255, np.float32), "from 0 to 1"),
        ("", np.ones((3, 2, 2), np.uint8), "from 0 to 1"),
    ],
)
def test_an_absent_task_or_an_unscaled_image_never_reaches_the_model(task, image, cause):
    with pytest.raises(BadInputError, match=cause):
        Query(task, {"image": image}, np.zeros(8), (0, 0))
