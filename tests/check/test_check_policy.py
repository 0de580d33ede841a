import itertools
import json
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from orch.api.check import check_server
from orch.check.findings import Finding, run_checks
from orch.check.policy import PolicyChecks
from orch.check.samples import STEPS, made_up
from orch_common import limits, panda, server
from orch_common.adapter import as_policy
from orch_common.clients import RemotePolicy
from orch_common.connection import Connection, Stream
from orch_common.errors import UnavailableError
from orch_common.servicers import PolicyServicer
from orch_common.v1 import common_pb2, policy_pb2
from tests.check.servers import outcomes
from tests.support import orch, serving
from tests.toy import LineSim, Walker

pytestmark = pytest.mark.usefixtures("small_messages")


class Good:
    action_spec = panda.ACTION
    cameras = (common_pb2.Camera(name="wrist", height=8, width=8),)
    deterministic = True

    def act(self, given):
        return given.rng.uniform(-1, 1, (2, 7)) * given.images["wrist"].mean() / 255


def check(policy, servicer=PolicyServicer, **settings):
    with serving(servicer(as_policy(policy))) as address:
        return check_server(address, **settings)


def failures(policy=Good, servicer=PolicyServicer, **settings):
    return outcomes(check(policy, servicer, **settings), "failed")


def run_only(servicer, *names, timeout_s=120):
    with serving(servicer) as address, closing(Connection(address, timeout_s)) as connection:
        policy = RemotePolicy(connection)
        samples = (made_up(policy.describe(), None, index) for index in (0, 1))
        checks = PolicyChecks(policy, *samples).checks()
        return list(run_checks({name: checks[name] for name in names}))


def test_a_good_policy_passes_every_check():
    assert {finding.outcome for finding in check(Good).findings} == {"passed"}


def test_a_policy_that_takes_one_episode_at_a_time_passes():
    class Stateful(Good):
        def reset(self):
            self.count = 0

        def act(self, given):
            self.count += 1
            return np.full(7, self.count / 10)

    assert failures(Stateful) == {}


def test_a_policy_can_be_shown_a_simulators_observations():
    assert failures(Walker, sim=LineSim()) == {}


def test_a_random_policy_that_claims_nothing_is_not_checked_for_isolation():
    result = check(lambda given: np.random.uniform(-1, 1, 7))
    assert result.passed
    assert {"seeding", "isolation"} <= outcomes(result, "skipped").keys()


@pytest.mark.parametrize(
    ("act", "name", "words"),
    [
        (lambda given: np.zeros(6), "shapes", "must be 7 numbers"),
        (lambda given: np.full(7, np.nan), "shapes", "not finite"),
        (lambda given: np.zeros((1025, 7)), "shapes", "1 to 1024 actions"),
        (lambda given: given.images["agentview"], "shapes", "KeyError"),
        (lambda given: np.full(7, 1.5), "ranges", "'dx' was 1.5, outside -1 to 1"),
        (lambda given: np.random.uniform(-1, 1, 7), "seeding", "only from the start's seed"),
    ],
)
def test_wrong_actions_are_named(act, name, words):
    assert words in failures(type("Broken", (Good,), {"act": staticmethod(act)}))[name]


def test_a_range_of_the_wrong_length_fails():
    class Broken(Good):
        action_spec = common_pb2.ActionSpec(names=panda.ACTION.names, low=[-1], high=[1])

    assert "one number for each of the 7 names" in failures(Broken)["description"]


def test_an_instruction_shared_between_streams_fails():
    latest = {}

    class Broken(Good):
        def act(self, given):
            if given.step == 0:
                latest["instruction"] = given.instruction
            return np.full(7, len(latest["instruction"]) / 100)

    assert "changed while another was open" in failures(Broken)["isolation"]


def test_a_queue_that_outlives_its_episode_fails():
    queue = []

    class Broken(Good):
        def act(self, given):
            queue.extend([] if queue else given.rng.uniform(-1, 1, (3, 7)))
            return queue.pop(0)

    assert "after another episode had run" in failures(Broken)["isolation"]


def test_answers_that_cross_between_streams_fail():
    streams = itertools.count()

    class Broken(Good):
        def act(self, given):
            if given.step == 0:  # streams 2 to 5 are those that run together
                self.crossed = next(streams) in range(2, 6)
            return np.full(7, given.start.init_index ^ self.crossed)

    findings = run_only(PolicyServicer(as_policy(Broken)), "seeding", "concurrency")
    assert [finding.outcome for finding in findings] == ["passed", "failed"]
    assert "in the order of its inputs" in findings[1].message


def test_a_changing_identity_fails():
    calls = itertools.count()

    class Broken(PolicyServicer):
        def describe(self, request):
            return policy_pb2.PolicyDescription(identity={"name": "x", "code": str(next(calls))})

    found = failures(Walker, Broken)
    assert "changed between two calls" in found["identity"]
    assert "with the described identity" in found["shapes"]


def test_a_secret_in_the_identity_fails_without_being_shown():
    class Broken(PolicyServicer):
        def describe(self, request):
            self._description.identity.details["hub_token"] = "hunter2"
            return self._description

    message = failures(Good, Broken)["identity"]
    assert "'hub_token'" in message
    assert "hunter2" not in message


def test_a_server_that_ignores_a_second_start_fails():
    class Broken(PolicyServicer):
        def act(self, requests):
            def forgiving():
                yield next(requests)
                yield from (each if each.HasField("observation") else good for each in requests)

            return super().act(forgiving())

    good = policy_pb2.ActRequest(observation={})
    found = failures(lambda given: np.zeros(7), Broken)
    assert found == {
        "order of messages": "Refuse a second start with INVALID_ARGUMENT. The server accepted it."
    }


def test_a_server_that_crashes_on_a_bad_tensor_fails():
    class Broken(PolicyServicer):
        def act(self, requests):
            try:
                yield from super().act(requests)
            except ValueError as error:
                raise IndexError("out of bounds") from error

    message = failures(Good, Broken)["bad messages"]
    assert message.startswith("Refuse a tensor with too few bytes with INVALID_ARGUMENT.")
    assert "IndexError" in message


def test_a_server_without_a_size_limit_fails(monkeypatch):
    generous = [("grpc.max_receive_message_length", 2 * limits.MAX_MESSAGE_BYTES)]
    monkeypatch.setattr(server, "_OPTIONS", generous)
    assert "over 64 MiB" in failures()["bad messages"]


def test_a_server_that_never_frees_a_cancelled_episode_fails():
    places = threading.Semaphore(2)

    class Broken(PolicyServicer):
        def act(self, requests):
            if not places.acquire(blocking=False):
                raise UnavailableError("No place is free.")
            yield from super().act(requests)

    findings = run_only(Broken(as_policy(Good)), "cancellation", "ranges", timeout_s=5)
    assert findings[0].message.startswith("Free an episode when its stream is cancelled.")
    assert findings[1] == Finding("ranges", "skipped", "The server has stopped answering.")


def test_rounding_in_a_batch_with_cancelled_episodes_is_no_fault(monkeypatch):
    send = Stream.send
    # So that each observation arrives before its cancellation does.
    monkeypatch.setattr(Stream, "send", lambda *given: (send(*given), time.sleep(0.01)))

    class Batching(Good):
        def act_batch(self, batch):
            time.sleep(0.2)
            return [np.full(7, len(batch) * 1e-7) for _ in batch]

    [finding] = run_only(PolicyServicer(as_policy(Batching)), "cancellation")
    assert finding.outcome == "passed"


@pytest.mark.parametrize("earlier", [["seeding"], ["seeding", "order of messages"]])
def test_a_cancelled_episode_that_changes_the_next_fails_in_a_batching_server_too(earlier):
    cut_short = threading.Event()

    class Leaking(Good):
        def act_batch(self, batch):
            return [np.full(7, 1e-7 * cut_short.is_set()) for _ in batch]

    class Remembering(PolicyServicer):
        def act(self, requests):
            answers = 0
            try:
                for answer in super().act(requests):
                    answers += 1
                    yield answer
            finally:
                if answers <= STEPS:
                    cut_short.set()

    findings = run_only(Remembering(as_policy(Leaking)), *earlier, "cancellation")
    assert [each.outcome for each in findings] == ["passed"] * len(earlier) + ["failed"]


def test_missing_health_and_reflection_are_named(monkeypatch):
    handlers = server.Server._handlers
    monkeypatch.setattr(server.Server, "_handlers", lambda *given: handlers(*given)[:1])
    found = failures()
    assert found.keys() == {"health", "reflection"}
    assert "grpc.health.v1.Health" in found["health"]


def test_the_command_exits_with_1_and_prints_the_fix():
    class Broken(Good):
        def act(self, given):
            return np.full(7, 2.0)

    with serving(PolicyServicer(as_policy(Broken))) as address:
        printed = json.loads(orch("check", address, "--json", status=1).stdout)
    assert printed["passed"] is False
    assert [each["check"] for each in printed["findings"] if each["outcome"] == "failed"] == [
        "ranges"
    ]


def test_something_that_is_no_address_is_bad_input():
    assert "is not host:port" in orch("check", "scripted", status=2).stderr
