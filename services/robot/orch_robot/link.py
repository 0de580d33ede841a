"""One client's stream, read without pause so that its silence or its end is noticed at once."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress

import grpc

from orch_common.v1 import sim_pb2
from orch_robot.watching import watching

_CHECK_S = 0.005


class Link:
    def __init__(self, requests: Iterator[sim_pb2.EpisodeRequest], heartbeat_s: float) -> None:
        self._heartbeat_s = heartbeat_s
        self._heard_at = time.monotonic()
        # A client waits for each answer. One that floods is treated as gone.
        self._requests: queue.Queue[sim_pb2.EpisodeRequest] = queue.Queue(8)
        self.ended = threading.Event()
        self.lost: str | None = None  # why, if that happened while it was watched
        threading.Thread(target=self._read, args=[requests], daemon=True).start()

    def __iter__(self) -> Iterator[sim_pb2.EpisodeRequest]:
        while not (self.ended.is_set() and self._requests.empty()):
            with suppress(queue.Empty):
                yield self._requests.get(timeout=_CHECK_S)

    def _read(self, requests: Iterator[sim_pb2.EpisodeRequest]) -> None:
        try:
            with suppress(grpc.RpcError, queue.Full):
                for request in requests:
                    self._heard_at = time.monotonic()
                    if not request.HasField("heartbeat"):
                        self._requests.put_nowait(request)
        finally:
            self.ended.set()

    def _trouble(self) -> str | None:
        if self.ended.is_set():
            return "the connection to the orchestrator broke"
        if time.monotonic() - self._heard_at > self._heartbeat_s:
            return f"no heartbeat came from the orchestrator for {1e3 * self._heartbeat_s:g} ms"
        return None

    def watched(self, stop: Callable[[str], None]) -> AbstractContextManager[None]:
        def is_sound() -> bool:
            if reason := self._trouble():
                self.lost = reason
                stop(reason)
            return reason is None

        return watching(is_sound, _CHECK_S)
