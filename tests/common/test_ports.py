import socket

import pytest

from orch_common.adapter import as_policy
from orch_common.errors import SetupError
from orch_common.server import Server
from orch_common.servicers import PolicyServicer
from tests.support import serving
from tests.toy import Walker


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_taken_port_is_one_message(host, capfd):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"{host}:{other.getsockname()[1]}"
        with pytest.raises(SetupError, match=r"another program is using it.*--listen"):
            Server(PolicyServicer.service, address)
    assert capfd.readouterr().err == ""


def test_a_socket_is_taken_over_only_once_its_server_is_gone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as crashed:
        crashed.bind("s")
    with (
        serving(PolicyServicer(as_policy(Walker)), "unix:s"),
        pytest.raises(SetupError, match="another program"),
    ):
        Server(PolicyServicer.service, "unix:s")


@pytest.mark.parametrize(
    ("path", "cause"), [("x" * 120, "103 bytes"), ("absent/s", "no folder"), (".", "a file has")]
)
def test_an_impossible_socket_gives_its_cause(tmp_path, monkeypatch, path, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match=cause):
        Server(PolicyServicer.service, f"unix:{path}")
