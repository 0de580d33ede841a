import subprocess
import threading
from collections import deque
from contextlib import closing

import numpy as np
import pytest
from uv import find_uv_bin

from orch.api.check import check_server
from orch_common.adapter import PolicyInput, as_policy
from orch_common.records import Observation
from orch_common.v1.policy_pb2 import Start
from tests.check.servers import served
from tests.support import ORCH, ROOT, orch
from tests.toy import ACTION, Walker

GRAB = "examples/own_policy/grab.py:Grab"


def test_the_example_passes_every_check():
    with served(ORCH, "serve", GRAB, "--option", "gain=5") as address:
        assert {each.outcome for each in check_server(address).findings} == {"passed"}


def test_a_misspelt_option_is_bad_input():
    done = orch("serve", GRAB, "--listen", "127.0.0.1:0", "--option", "gian=5", status=2)
    assert "Did you mean 'gain'?" in done.stderr


@pytest.mark.heavy
def test_common_alone_serves_beside_old_pins_and_changes_none(tmp_path):
    def uv(*arguments):
        return subprocess.check_output([find_uv_bin(), "-q", *arguments], cwd=tmp_path, text=True)

    pins, python = ROOT / "tests/envs/old_pins", tmp_path / ".venv/bin/python"
    uv("venv", "--python", (pins / ".python-version").read_text().strip())
    uv("pip", "install", "-p", python, "--require-hashes", "-r", pins / "requirements.txt")
    before = set(uv("pip", "freeze", "-p", python).splitlines())
    uv("pip", "install", "-p", python, ROOT / "services/common")
    after = set(uv("pip", "freeze", "-p", python).splitlines())
    assert {"transformers==4.40.1", "numpy==1.23.2", "protobuf==4.21.12"} <= before < after
    assert [each.split()[0] for each in after - before] == ["vla-orch-common"]
    with served(python, "-m", "orch_common", GRAB) as address:
        assert {each.outcome for each in check_server(address).findings} == {"passed"}


def first_actions(policy):
    """The first action of each of two episodes that are open together."""
    served = as_policy(policy)
    with (
        closing(served.start(Start(action=ACTION))) as a,
        closing(served.start(Start(action=ACTION))) as b,
    ):
        return [episode.act(Observation()).actions[0].tolist() for episode in (a, b)]


def test_a_list_in_the_class_body_is_not_shared_between_episodes():
    class Counter:
        seen = []  # noqa: RUF012

        def act(self, given):
            self.seen.append(given)
            return [len(self.seen), 0]

    assert first_actions(Counter) == [[1, 0], [1, 0]]


def test_state_in_slots_is_not_shared_between_episodes():
    class Counter:
        __slots__ = ("seen",)

        def __init__(self):
            self.seen = deque()

        def act(self, given):
            self.seen.append(given)
            return [len(self.seen), 0]

    assert first_actions(Counter) == [[1, 0], [1, 0]]


def test_a_helper_from_another_of_the_users_modules_is_not_shared(tmp_path, monkeypatch):
    (tmp_path / "users_helpers.py").write_text("class Tally:\n    count = 0\n")
    monkeypatch.syspath_prepend(tmp_path)

    class Counter:
        def __init__(self):
            self.tally = __import__("users_helpers").Tally()

        def act(self, given):
            self.tally.count += 1
            return [self.tally.count, 0]

    assert first_actions(Counter) == [[1, 0], [1, 0]]


def test_weights_and_library_objects_are_shared_between_episodes():
    weights, lock = np.zeros(1 << 20), threading.Lock()

    class Model:
        def __init__(self):
            self.layers, self.lock = [weights], lock

        def act(self, given):
            return [self.layers[0] is weights, self.lock is lock]

    assert first_actions(Model) == [[1, 1], [1, 1]]


def test_a_failed_batch_leaves_its_episodes_unchanged():
    class Failing:
        def act_batch(self, batch):
            batch[0].rng.random()
            batch[0].memory["history"].append(2)
            raise MemoryError

    given = PolicyInput("", None, {}, None, 0, np.random.default_rng(0), {"history": [1]}, Start())
    with closing(as_policy(Failing)) as policy, pytest.raises(MemoryError):
        policy._act_batch([given])
    assert given.memory == {"history": [1]}
    assert given.rng.random() == np.random.default_rng(0).random()


def test_loaded_weights_called_checkpoint_are_not_taken_for_a_path():
    policy = Walker()
    policy.checkpoint = {"weights": list(range(1000))}
    assert as_policy(policy).describe().identity.checkpoint == ""
