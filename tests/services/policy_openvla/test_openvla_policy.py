import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import torch

from benchmarks.openvla import INSTRUCTIONS, actions_of, all_logits
from orch_common import published
from orch_common.errors import BadInputError, SetupError
from orch_common.records import Observation
from orch_common.v1.policy_pb2 import Start
from orch_common.values import Image
from orch_openvla import slot
from orch_openvla.frames import prepare_frame
from orch_openvla.model import OpenVLA, Query
from orch_openvla.options import Options
from orch_openvla.policy import OpenVLAPolicy
from orch_openvla.prompt import Prompter
from orch_openvla.random_checkpoint import write_checkpoint
from tests.models.reference.tensorflow_frames import sample_frames

FRAME = sample_frames()[0]
SEEN = Observation(images={"agentview": Image.of(FRAME)})


def serve(checkpoint="", **options):
    return OpenVLAPolicy(Options(checkpoint=str(checkpoint), **{"device": "cpu"} | options))


def act(policy, suite="libero_spatial", instruction="open the drawer", seen=SEEN):
    with closing(policy.start(Start(suite=suite, instruction=instruction))) as episode:
        return episode.act(seen).actions[0].tolist()


@pytest.fixture(scope="module")
def policy(tiny):
    with closing(serve(tiny)) as served:
        yield served


@pytest.fixture(scope="module")
def per_suite(tmp_path_factory):
    root = tmp_path_factory.mktemp("per_suite")
    write_checkpoint(root / "libero_goal", suites=["libero_goal_no_noops"], seed=1)
    write_checkpoint(root / "libero_10", suites=["libero_10"], seed=2)
    return root


def test_the_model_sees_the_mirrored_frame_and_libero_gets_its_own_gripper_sign(policy, tiny):
    model = OpenVLA(tiny, torch.device("cpu"), torch.float32)
    query = Query(prepare_frame(FRAME[:, ::-1]), Prompter(tiny).tokens("open the drawer"))
    [[*arm, openness]] = actions_of(all_logits(model, [query], 1), tiny)
    assert act(policy) == [*arm, -1 if openness > 0.5 else 1]


def test_interleaved_episodes_equal_serial_ones(policy):
    cases = [(suite, text) for suite in ("libero_goal", "libero_10") for text in INSTRUCTIONS]
    serial = [act(policy, *case) for case in cases]
    with ThreadPoolExecutor(len(cases)) as pool:
        assert list(pool.map(lambda case: act(policy, *case), cases)) == serial
    assert len(np.unique(serial, axis=0)) == len(cases)


def test_out_of_range_tokens_add_up_within_an_episode(policy, monkeypatch):
    monkeypatch.setattr(OpenVLA, "tokens", lambda _, rows: [[2, 32000, *[31800] * 5]] * len(rows))
    for _ in range(2):
        with closing(policy.start(Start(suite="libero_goal"))) as episode:
            assert [episode.act(SEEN).debug["out_of_range_tokens"] for _ in range(2)] == [2, 4]


def test_each_suite_gets_its_own_checkpoint_and_only_one_is_loaded(per_suite, monkeypatch):
    alone = {folder.name: act(serve(folder), folder.name) for folder in per_suite.iterdir()}
    alive, held_before = weakref.WeakSet(), []

    def load(*arguments, **options):
        held_before.append(len(alive))
        alive.add(model := OpenVLA(*arguments, **options))
        return model

    monkeypatch.setattr(slot, "OpenVLA", load)
    both = serve(per_suite / "{suite}")
    assert both.describe().one_suite_at_a_time
    for suite in ("libero_goal", "libero_goal", "libero_10", "libero_goal"):
        assert act(both, suite) == alone[suite]
    assert held_before == [0, 0, 0]


def test_weights_do_not_change_under_an_open_episode(per_suite):
    both = serve(per_suite / "{suite}")
    with ThreadPoolExecutor() as pool:
        with closing(both.start(Start(suite="libero_goal"))) as episode:
            first = episode.act(SEEN).actions[0]
            other = pool.submit(act, both, "libero_10")
            for _ in range(3):
                assert np.array_equal(episode.act(SEEN).actions[0], first)
            assert not other.done()
        assert other.result() == act(both, "libero_10")


def test_a_checkpoint_without_the_suites_statistics_is_refused(per_suite, monkeypatch):
    goal = serve(per_suite / "libero_goal")
    assert goal.describe().suites == ["libero_goal"]
    with pytest.raises(BadInputError, match="no statistics for 'libero_10'"):
        act(goal, "libero_10")
    monkeypatch.setenv("ORCH_SUITES", "libero_goal,libero_10")
    with pytest.raises(BadInputError, match="no statistics for 'libero_10'"):
        serve(per_suite / "libero_goal")


def test_a_named_key_serves_any_suite(policy, tiny):
    keyed = serve(tiny, unnorm_key="libero_goal")
    assert not keyed.describe().suites
    assert act(keyed, "robosuite") == act(policy, "libero_goal")


def test_the_default_is_the_published_checkpoints_and_says_when_they_run_on_a_cpu(capsys):
    described = serve().describe()
    assert described.identity.checkpoint == published.per_suite(published.OPENVLA)
    assert described.identity.details["center_crop"] == "true"
    assert described.suites == list(published.OPENVLA)
    assert "notice: OpenVLA's 15 GB of weights will run on the CPU" in capsys.readouterr().err


def test_the_identity_records_device_dtype_and_weights(policy, per_suite):
    identity = policy.describe().identity
    assert (identity.details["device"], identity.details["dtype"]) == ("cpu", "float32")
    assert identity.checkpoint != serve(per_suite / "libero_10").describe().identity.checkpoint


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"seen": Observation()}, "lacks the image 'agentview'"),
        ({"seen": Observation(images={"agentview": Image.of(FRAME[:64])})}, "64 x 256, not 256"),
        ({"instruction": "x" * 2000}, "OpenVLA takes 1785"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_the_server_usable(policy, request_, cause):
    before = act(policy)
    with pytest.raises(BadInputError, match=cause):
        act(policy, **request_)
    assert act(policy) == before


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"device": "gpu"}, BadInputError, "auto, cpu, cuda"),
        ({"device": "cuda:99"}, SetupError, "finds no device"),
        ({"batch_size": 0}, BadInputError, "at least 1"),
        ({"unnorm_key": "bridge"}, BadInputError, "no statistics for 'bridge'"),
    ],
)
def test_a_bad_option_is_refused(tiny, options, error, cause):
    with pytest.raises(error, match=cause):
        serve(tiny, **options)


@pytest.mark.parametrize("config", ["{", "[]", '{"norm_stats": {"a": {}}}'])
def test_a_damaged_config_is_refused_by_name(tmp_path, config):
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(BadInputError, match=tmp_path.name):
        serve(tmp_path)
