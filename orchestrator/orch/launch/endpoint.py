"""Waits for one server, and starts it again if it is ours and has died."""

import time

from google.protobuf.empty_pb2 import Empty
from google.protobuf.wrappers_pb2 import Int32Value

from orch.launch.compose import Container, project_containers
from orch.launch.processes import LocalService
from orch.progress import Progress
from orch_common import addresses
from orch_common.connection import Connection, WrongServiceError
from orch_common.errors import SetupError, UnavailableError
from orch_common.standard import SERVING

# Its request and response have the wire format of Empty and Int32Value.
_HEALTH_CHECK = "grpc.health.v1.Health/Check"
_HEALTH_TIMEOUT_S = 10.0
_POLL_S = 0.05
_DOCKER_POLL_S = 0.5
_QUIET_WAIT_S = 5.0
# How long a server that we did not start may be out of reach: at first, and once it has answered.
_FIRST_CONTACT_S = 5.0
_COMEBACK_S = 60.0


class Endpoint:
    """A connection, and the local process behind it if there is one."""

    def __init__(self, name: str, connection: Connection, process: LocalService | None) -> None:
        self.name, self._connection, self._process = name, connection, process
        self._answered = self._may_revive = False

    def wait(self, progress: Progress) -> None:
        """Until the server is ready. It may load for as long as it likes, but not stay away."""
        self._may_revive = self._answered
        patience_s = _COMEBACK_S if self._answered else _FIRST_CONTACT_S
        began = seen = time.monotonic()
        announced = False
        while (state := self._state(progress)) != "serving":
            if state != "out of reach":
                seen = time.monotonic()
            if time.monotonic() - seen > patience_s:
                if self._process is None:
                    raise self._absence()
                self._process.abort()
            if not announced and time.monotonic() - began > _QUIET_WAIT_S:
                progress.say(f"Waiting for {self._title()}, which is {state}.")
                announced = True
            time.sleep(_POLL_S)
        self._answered = True

    def _state(self, progress: Progress) -> str:
        try:
            health = self._connection.call(_HEALTH_CHECK, Empty(), Int32Value, _HEALTH_TIMEOUT_S)
        except WrongServiceError:  # it has no health service, but it answers
            return "serving"
        except UnavailableError:
            return "starting" if self._is_starting(progress) else "out of reach"
        return "serving" if health.value == SERVING else "loading"

    def _is_starting(self, progress: Progress) -> bool:
        if self._process is not None:
            # Once only: one that dies again while it loads would do so for ever.
            if self._may_revive and self._process.revive():
                self._may_revive = False
            if self._may_revive:  # it has answered before, and now hangs or is slow to die
                return False
            self._process.require_running()
            return True
        if (container := self._container()) is None:
            return False
        # Docker restarts a container that crashes, but not one that `docker kill` ended.
        if container.was_killed and self._answered:
            progress.say(f"The {container.service} container was killed; starting it again.")
            container.start()
        time.sleep(_DOCKER_POLL_S)
        return container.is_up

    def _container(self) -> Container | None:
        return {each.address: each for each in project_containers()}.get(self.name)

    def _title(self) -> str:
        container = None if self._process else self._container()
        return f"the {container.service} container" if container else self.name

    def _absence(self) -> SetupError:
        if (container := self._container()) is not None:
            return container.failure()
        is_plain = not self.name.startswith(("unix:", addresses.TLS_PREFIX))
        hint = f" If it uses TLS, write {addresses.TLS_PREFIX}{self.name}." if is_plain else ""
        return SetupError(f"Nothing answers at {self.name}. Is the server running?{hint}")
