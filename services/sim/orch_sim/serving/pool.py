"""Starts worker processes, replaces those that die or hang, and gives each stream to one."""

import contextlib
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NamedTuple

from orch_common.errors import SetupError, UnavailableError
from orch_common.v1 import sim_pb2
from orch_sim.options import Options
from orch_sim.serving import link

# More episodes than workers are in flight, so that a policy on a GPU has some to batch.
EPISODES_PER_WORKER = 4
# Far longer than the slowest thing that a sound worker does, which is compiling on its first run.
HUNG_AFTER_S = 240.0
_REMEMBERED_TASKS = 2
# A scene can take 400 MB of textures, so a worker draws one at a time, and two of its tasks.
# Another gives up waiting in the end, in case its own client is what holds these open.
_DRAWN_TASKS = 2
_WAIT_FOR_ROOM_S = 240.0


class TaskKey(NamedTuple):
    suite: str
    task_id: int
    scene: str | None  # None if it is not drawn


class Worker:
    def __init__(self, options: Options) -> None:
        self.open_tasks: list[TaskKey] = []
        self.recent_tasks: deque[TaskKey] = deque(maxlen=_REMEMBERED_TASKS)
        self._answered_at = time.monotonic()
        self._control, theirs = Pipe()
        self._socket = socket.fromfd(self._control.fileno(), socket.AF_UNIX, socket.SOCK_STREAM)
        with theirs:
            # A fresh interpreter: neither gRPC nor OpenGL survives a fork.
            self.process = subprocess.Popen(
                [sys.executable, "-m", "orch_sim.serving.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=sys.stderr,
                pass_fds=[theirs.fileno()],
            )
            self._control.send(options)
        self._loading = threading.Lock()
        self._description: sim_pb2.SimDescription | None = None

    def description(self) -> sim_pb2.SimDescription:
        """Waits until it has loaded."""
        with self._loading:
            if self._description is None:
                try:
                    self._description = sim_pb2.SimDescription.FromString(self._wait(self._control))
                finally:
                    if self._description is None:
                        self.kill()
            return self._description

    @contextlib.contextmanager
    def stream(self) -> Iterator[Callable[[bytes], bytes]]:
        """Gives a function that sends a message and returns the answer."""
        self.description()
        ours, theirs = Pipe()
        with ours:
            with theirs, self._death_as_error():
                socket.send_fds(self._socket, [b"+"], [theirs.fileno()])
            yield lambda message: self._ask(ours, message)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _ask(self, connection: Connection, message: bytes) -> bytes:
        with self._death_as_error():
            connection.send_bytes(message)
        return self._wait(connection)

    def _wait(self, connection: Connection) -> bytes:
        with self._death_as_error():
            # It may be slow to get round to this stream, so only silence on all of them counts.
            while not connection.poll(HUNG_AFTER_S):
                if time.monotonic() - self._answered_at >= HUNG_AFTER_S:
                    self.kill()
            message = connection.recv_bytes()
        self._answered_at = time.monotonic()
        return link.decode_answer(message)

    @contextlib.contextmanager
    def _death_as_error(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            self.kill()
            status = self.process.returncode
            how = f"signal {-status}" if status < 0 else f"status {status}"
            raise UnavailableError(f"A simulator worker died or hung ({how}).") from None


class Pool:
    def __init__(self, options: Options, size: int) -> None:
        self._options = options
        self._changed = threading.Condition()
        self._closed = False
        self.workers = [Worker(options) for _ in range(size)]

    def description(self) -> sim_pb2.SimDescription:
        try:
            return self.workers[0].description()
        except UnavailableError as error:
            raise SetupError(f"The simulator did not start. {error}") from error

    @contextlib.contextmanager
    def worker_for(self, task: TaskKey) -> Iterator[Worker]:
        with self._changed:
            self._changed.wait_for(lambda: self._has_room(task), _WAIT_FOR_ROOM_S)
            self._replace_dead()
            worker = min(self.workers, key=lambda each: _cost(each, task))
            worker.open_tasks.append(task)
            if task not in worker.recent_tasks:
                worker.recent_tasks.append(task)
        try:
            yield worker
        finally:
            with self._changed:
                worker.open_tasks.remove(task)
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            for worker in self.workers:
                worker.kill()

    def _has_room(self, task: TaskKey) -> bool:
        return self._closed or not all(_crowded(worker, task) for worker in self.workers)

    def _replace_dead(self) -> None:
        if self._closed:
            raise UnavailableError("The simulator is stopping.")
        for index, worker in enumerate(self.workers):
            if worker.process.poll() is not None:
                self.workers[index] = Worker(self._options)


def _crowded(worker: Worker, task: TaskKey) -> bool:
    if task.scene is None or task in worker.open_tasks:
        return False
    drawn = {each for each in worker.open_tasks if each.scene is not None}
    return len(drawn) >= _DRAWN_TASKS or any(each.scene != task.scene for each in drawn)


def _cost(worker: Worker, task: TaskKey) -> tuple[int, ...]:
    """First keep every worker busy and none overfull; then spare them loading the task."""
    load = len(worker.open_tasks)
    loaded = task in worker.open_tasks or task in worker.recent_tasks
    return (_crowded(worker, task), load > 0, load // EPISODES_PER_WORKER, not loaded, load)
