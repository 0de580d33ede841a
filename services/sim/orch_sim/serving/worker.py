"""A worker process: one Sim, answering its streams in turn."""

import contextlib
import functools
import logging
import os
import socket
import sys
import threading
from collections.abc import Callable, Generator
from multiprocessing.connection import Connection, wait
from typing import cast

from google.protobuf.message import Message

from orch_common.errors import OrchError
from orch_common.interfaces import Sim
from orch_common.servicers import SimSession, render_responses
from orch_common.v1 import common_pb2, sim_pb2
from orch_sim.options import Options, build_sim
from orch_sim.serving import link


class _Stream:
    """An Episode or a Render call."""

    def __init__(self, sim: Sim, identity: common_pb2.Identity) -> None:
        self._sim = sim
        self._session = SimSession(sim, identity)
        self._frames: Generator[Message, None, None] | None = None

    def answer(self, message: bytes) -> Message:
        kind, body = message[:1], message[1:]
        if kind == link.EPISODE:
            return self._session.answer(sim_pb2.EpisodeRequest.FromString(body))
        if self._frames is None:
            self._frames = self._render(sim_pb2.RenderRequest.FromString(body))
        return next(self._frames)

    def _render(self, request: sim_pb2.RenderRequest) -> Generator[Message, None, None]:
        yield from render_responses(self._sim, request)

    def close(self) -> None:
        self._session.close()
        if self._frames is not None:
            self._frames.close()


def _reply(connection: Connection, answer: Callable[[], Message]) -> None:
    try:
        message = link.ANSWER + answer().SerializeToString()
    except Exception as error:  # It goes to the client, and other episodes carry on.
        if not isinstance(error, OrchError):
            logging.getLogger("orch").exception("The simulator failed")
        message = link.encode_error(error)
    with contextlib.suppress(ConnectionError):
        connection.send_bytes(message)


class _Worker:
    def __init__(self, control: Connection) -> None:
        self._control = control
        self._socket = socket.socket(fileno=os.dup(control.fileno()))
        self._streams: dict[Connection, _Stream] = {}

    def load(self, options: Options) -> sim_pb2.SimDescription:
        self._sim = build_sim(options)
        description = self._sim.describe()
        self._identity = description.identity
        return description

    def serve(self) -> None:
        while True:
            for ready in wait([*self._streams, self._control]):
                if ready is self._control:
                    self._accept()
                else:
                    self._answer(cast(Connection, ready))

    def _accept(self) -> None:
        _, descriptors, _, _ = socket.recv_fds(self._socket, 1, 1)
        for descriptor in descriptors:
            self._streams[Connection(descriptor)] = _Stream(self._sim, self._identity)

    def _answer(self, connection: Connection) -> None:
        try:
            message = connection.recv_bytes()
        except (EOFError, OSError):
            self._streams.pop(connection).close()
            connection.close()
        else:
            _reply(connection, functools.partial(self._streams[connection].answer, message))


def _die_with_server(lifeline: int) -> None:
    """The pipe closes however the server ends."""
    os.read(lifeline, 1)
    os._exit(0)


def main(control: Connection) -> None:
    threading.Thread(target=_die_with_server, args=[os.dup(0)], daemon=True).start()
    # LIBERO opens a debugger when it cannot place an object. It must find nothing to read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    worker = _Worker(control)
    _reply(control, functools.partial(worker.load, control.recv()))
    worker.serve()


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
