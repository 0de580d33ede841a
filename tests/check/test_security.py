import os
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import psutil
import pytest

from orch.api.check import check_server
from orch_common import security, subnet
from orch_common.adapter import as_policy
from orch_common.clients import RemotePolicy
from orch_common.connection import Connection
from orch_common.errors import BadInputError, SetupError, UnavailableError
from orch_common.server import Server
from orch_common.servicers import PolicyServicer
from tests.check.servers import served
from tests.support import ORCH, orch, serving
from tests.toy import Walker

TOKEN = secrets.token_urlsafe()
SERVICE = PolicyServicer.service


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return security.Tls(folder / "cert.pem", folder / "key.pem", TOKEN)


@pytest.fixture
def address(tls, monkeypatch):
    monkeypatch.setenv("ORCH_TLS_CA", str(tls.certificate))
    monkeypatch.setenv("ORCH_TOKEN", TOKEN)
    with closing(Server(SERVICE, "127.0.0.1:0", tls=tls)) as server:
        server.serve(PolicyServicer(as_policy(Walker)))
        yield server.address


def name_at(address):
    with closing(RemotePolicy(Connection(address))) as policy:
        return policy.describe().identity.name


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0"])
def test_listening_beyond_loopback_is_refused(listen):
    with pytest.raises(BadInputError, match=r"--tls-cert.*--insecure"):
        Server(SERVICE, listen)


@pytest.mark.parametrize(
    ("route", "admitted"),
    [
        ("lo 0000007F 00000000 0001 0 0 0 000000FF", True),
        ("lo 0000007F 010011AC 0003 0 0 0 000000FF", False),  # only through a gateway
        ("eth0 00000000 00000000 0001 0 0 0 00000000", False),  # the way to everywhere
        ("eth0 000011AC 00000000 0001 0 0 0 0000FFFF", False),
    ],
)
def test_a_container_answers_only_its_own_subnet(monkeypatch, tmp_path, route, admitted):
    (tmp_path / "routes").write_text(f"Iface Destination Gateway\n{route}\n")
    monkeypatch.setattr(subnet, "_ROUTES", tmp_path / "routes")
    monkeypatch.setattr(subnet, "_ALWAYS", ())  # so that this machine can stand for another
    monkeypatch.setenv("ORCH_SUBNET_ONLY", "1")
    with serving(PolicyServicer(as_policy(Walker))) as address:
        if admitted:
            assert name_at(address) == "Walker"
        else:
            with pytest.raises(SetupError, match=r"only its own subnet, not 127\.0\.0\.1"):
                name_at(address)


def test_the_right_token_is_served(address):
    assert check_server(address, sim="tests.toy:LineSim").passed


def test_a_wrong_token_stops_at_once_and_is_not_shown(address, monkeypatch):
    monkeypatch.setenv("ORCH_TOKEN", "a-wrong-token-of-some-length")
    with pytest.raises(SetupError, match="refused the token") as refusal:
        name_at(address)
    assert "a-wrong-token" not in str(refusal.value)


def test_a_servers_own_variable_comes_first(address, monkeypatch):
    monkeypatch.setenv("ORCH_TOKEN", "the-token-of-another-server")
    monkeypatch.setenv(f"ORCH_TOKEN_127_0_0_1_{address.rpartition(':')[2]}", TOKEN)
    assert name_at(address) == "Walker"


def test_without_a_token_only_health_answers(address, tls):
    credentials = grpc.ssl_channel_credentials(tls.certificate.read_bytes())
    with grpc.secure_channel(address.removeprefix("tls://"), credentials) as channel:
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
        for method in ("orch.v1.Policy/Act", "orch.v1.Policy/Describe"):
            with pytest.raises(grpc.RpcError) as refusal:
                list(channel.stream_stream(f"/{method}")(iter([b""])))
            assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_an_untrusted_certificate_stops_at_once(address, monkeypatch):
    monkeypatch.delenv("ORCH_TLS_CA")
    with pytest.raises(SetupError, match="ORCH_TLS_CA"):
        name_at(address)


def test_a_certificate_for_another_name_stops_at_once(address):
    with pytest.raises(SetupError, match="for that name"):
        name_at(address.replace("127.0.0.1", "localhost"))


def test_a_plain_client_is_not_served(address):
    with pytest.raises(UnavailableError):
        name_at(address.removeprefix("tls://"))


def test_the_token_is_never_sent_without_tls(monkeypatch):
    seen = []

    class Spy(grpc.GenericRpcHandler):
        def service(self, details):
            seen.append(details.invocation_metadata)

    monkeypatch.setenv("ORCH_TOKEN", TOKEN)
    server = grpc.server(ThreadPoolExecutor(1), [Spy()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with pytest.raises(SetupError):
        name_at(f"127.0.0.1:{port}")
    server.stop(None)
    assert seen
    assert TOKEN not in str(seen)


def test_a_key_that_is_no_key_is_named(tls):
    with pytest.raises(BadInputError, match="unencrypted key"):
        Server(SERVICE, "127.0.0.1:0", tls=security.Tls(tls.certificate, tls.certificate, TOKEN))


def test_a_short_token_is_refused(monkeypatch):
    monkeypatch.setenv("ORCH_TOKEN", "hunter2")
    with pytest.raises(BadInputError, match="16 to 1024"):
        Connection("tls://127.0.0.1:1")


def test_tls_without_a_token_is_refused(tls):
    flags = "--tls-cert", tls.certificate, "--tls-key", tls.key
    without = {name: text for name, text in os.environ.items() if name != "ORCH_TOKEN"}
    done = orch("serve", "tests.toy:Walker", *flags, status=2, env=without)
    assert "set ORCH_TOKEN" in done.stderr


def test_a_sweep_over_tls_leaves_the_token_nowhere(tls, tmp_path, monkeypatch):
    monkeypatch.setenv("ORCH_TLS_CA", str(tls.certificate))
    monkeypatch.setenv("ORCH_TOKEN", TOKEN)
    monkeypatch.setenv("ORCH_PROBE_SOCKET", str(tmp_path / "s"))
    flags = "--tls-cert", tls.certificate, "--tls-key", tls.key
    with served(ORCH, "serve", "tests.toy:Walker", *flags) as address:
        run = tmp_path / "run"
        done = orch("sweep", "--sim", "tests.toy:LineSim", "--policy", address, "--out", run)
        commands = [child.cmdline() for child in psutil.Process().children()]
        subprocess.run([sys.executable, "-m", "orch_common.probe"], check=True)
    stored = b"".join(file.read_bytes() for file in run.rglob("*") if file.is_file())
    assert b"Walker" in stored
    assert TOKEN not in f"{stored}{done.stdout}{done.stderr}{commands}"
