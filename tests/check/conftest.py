import pytest

from orch_common import limits, server


@pytest.fixture
def small_messages(monkeypatch):
    """Spares each run of the suite 64 MiB. Tests of real services keep the real limit."""
    monkeypatch.setattr(limits, "MAX_MESSAGE_BYTES", 1 << 20)
    monkeypatch.setattr(server, "_OPTIONS", [("grpc.max_receive_message_length", 1 << 20)])
