"""A two-way gRPC call of bytes that runs on the threads that use it.

grpcio's own two-way call passes every message through two threads of its own, and wakes them all
ten times a second. This one drives the C core as grpcio's unary call does, through names that are
not public. tests/common/test_duplex.py holds them to what is assumed here.
"""

import importlib
import threading
from typing import Any

import grpc

_core: Any = importlib.import_module("grpc._cython.cygrpc")
_CODES = {code.value[0]: code for code in grpc.StatusCode}
_SEND, _RECEIVE, _HEADERS, _STATUS = "send", "receive", "headers", "status"


class StatusError(Exception):
    """The call ended badly. Its arguments are the status code and its details."""


class Duplex:
    """Any thread may send or cancel; one at a time may receive. It must be closed."""

    def __init__(self, channel: Any, method: str) -> None:
        greeting = _core.SendInitialMetadataOperation(None, 0)
        batches = [
            ([greeting, _core.ReceiveStatusOnClientOperation(0)], _STATUS),
            ([_core.ReceiveInitialMetadataOperation(0)], _HEADERS),
        ]
        propagation = _core.PropagationConstants.GRPC_PROPAGATE_DEFAULTS
        self._call = channel._channel.segregated_call(
            propagation, method.encode(), None, None, None, None, batches
        )
        self._due = {_STATUS, _HEADERS}
        self._changed = threading.Condition(threading.Lock())
        self._polling = False
        self._message: bytes | None = None
        self._status = (grpc.StatusCode.CANCELLED, "The call was interrupted.")

    def send(self, message: bytes | None) -> None:
        """None says that no more will come. Waits only until the one before has left."""
        if message is None:
            operation = _core.SendCloseFromClientOperation(0)
        else:
            operation = _core.SendMessageOperation(message, 0)
        with self._changed:
            self._wait_for(_SEND)
            self._start([operation], _SEND)

    def receive(self, question: bytes | None = None) -> bytes | None:
        """None if the server has ended the call well; otherwise its status is raised.

        A `question` is sent first. That is quicker than `send`, but no other thread may be sending.
        """
        operations = [_core.ReceiveMessageOperation(0)]
        with self._changed:
            if question is not None:
                self._wait_for(_SEND)
                operations.append(_core.SendMessageOperation(question, 0))
            self._start(operations, _RECEIVE)
            self._wait_for(_RECEIVE)
            message, self._message = self._message, None
            if message is None:
                self._wait_for(_STATUS)
                if self._status[0] != grpc.StatusCode.OK:
                    raise StatusError(*self._status)
            return message

    def cancel(self) -> None:
        self._call.cancel(grpc.StatusCode.CANCELLED.value[0], "The call was cancelled.")

    def close(self) -> None:
        """The core frees a call when its last operation has been collected."""
        self.cancel()
        with self._changed:
            while self._due:
                self._wait_for(next(iter(self._due)))

    def _start(self, operations: list[Any], tag: str) -> None:
        if self._call.operate(operations, tag):
            self._due.add(tag)

    def _wait_for(self, tag: str) -> None:
        """Whichever thread comes first collects the results of all."""
        while tag in self._due:
            if self._polling:
                self._changed.wait()
            else:
                self._collect()

    def _collect(self) -> None:
        try:
            event = self._next_event()
            self._due.discard(event.tag)
        except BaseException:  # On Ctrl-C the core frees the call, and must not be asked again.
            self._due.clear()
            raise
        if event.tag == _RECEIVE:
            self._message = event.batch_operations[0].message()
        elif event.tag == _STATUS:
            status = event.batch_operations[1]
            self._status = _CODES.get(status.code(), grpc.StatusCode.UNKNOWN), status.details()

    def _next_event(self) -> Any:
        """Others may start operations meanwhile."""
        self._polling = True
        self._changed.release()
        try:
            return self._call.next_event()
        finally:
            self._changed.acquire()
            self._polling = False
            self._changed.notify_all()
