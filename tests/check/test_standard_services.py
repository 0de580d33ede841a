"""Our own health and reflection, against gRPC's official clients; and the server's limits."""

import subprocess
import sys
from contextlib import ExitStack, closing

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from orch_common import limits
from orch_common.adapter import as_policy
from orch_common.clients import RemotePolicy
from orch_common.connection import Connection
from orch_common.errors import BadInputError, FaultError, UnavailableError
from orch_common.records import Observation
from orch_common.server import Server
from orch_common.servicers import PolicyServicer
from orch_common.v1.policy_pb2 import Start
from tests.support import serving
from tests.toy import Walker

Status = health_pb2.HealthCheckResponse


@pytest.fixture
def loading(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_PROBE_SOCKET", str(tmp_path / "s"))
    with (
        closing(Server(PolicyServicer.service, "127.0.0.1:0")) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        yield server, channel


def test_a_watcher_sees_loading_turn_to_serving(loading):
    server, channel = loading
    watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
    assert next(watch).status == Status.NOT_SERVING
    server.serve(PolicyServicer(as_policy(Walker)))
    assert next(watch).status == Status.SERVING


def test_the_probe_fails_until_the_server_is_ready(loading):
    probe = [sys.executable, "-m", "orch_common.probe"]
    assert subprocess.run(probe).returncode == 1
    loading[0].serve(PolicyServicer(as_policy(Walker)))
    assert subprocess.run(probe).returncode == 0


def test_the_health_of_an_unknown_service_is_not_found(loading):
    with pytest.raises(grpc.RpcError) as refusal:
        health_pb2_grpc.HealthStub(loading[1]).Check(health_pb2.HealthCheckRequest(service="x"))
    assert refusal.value.code() == grpc.StatusCode.NOT_FOUND


def test_reflection_gives_a_service_with_its_imports(loading):
    database = ProtoReflectionDescriptorDatabase(loading[1])
    assert "orch.v1.Policy" in database.get_services()
    act = DescriptorPool(database).FindServiceByName("orch.v1.Policy").methods_by_name["Act"]
    assert act.input_type.fields_by_name["observation"].message_type.name == "Observation"


def test_bytes_that_are_no_message_are_an_invalid_argument(loading):
    loading[0].serve(PolicyServicer(as_policy(Walker)))
    with pytest.raises(grpc.RpcError) as refusal:
        list(loading[1].stream_stream("/orch.v1.Policy/Act")(iter([b"\xff\xff\xff"])))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.fixture
def policy(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STREAMS", 4)
    with (
        serving(PolicyServicer(as_policy(lambda given: sys.exit("enough")))) as address,
        closing(RemotePolicy(Connection(address))) as remote,
    ):
        yield remote


def test_a_message_past_the_limit_is_refused_for_good(policy):
    with pytest.raises(BadInputError, match="too large"):
        policy.start(Start(instruction="x" * limits.MAX_MESSAGE_BYTES))


def test_a_stream_past_the_limit_is_refused_not_queued(policy):
    with ExitStack() as episodes, pytest.raises(UnavailableError, match="limit exceeded"):
        for _ in range(limits.MAX_STREAMS + 1):
            episodes.enter_context(closing(policy.start(Start())))


def test_a_policy_that_calls_exit_fails_its_episode(policy):
    with closing(policy.start(Start())) as episode, pytest.raises(FaultError, match="enough"):
        episode.act(Observation())
