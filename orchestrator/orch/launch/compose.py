"""Asks Docker about the containers of orch's compose project."""

import json
import os
import shlex
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from orch_common.addresses import is_local
from orch_common.errors import SetupError
from orch_common.options import parse_pairs

_DEFAULT_PROJECT = "orch"
_TIMEOUT_S = 30
_LOG_TAIL_LINES = 20
_ADDRESS_LABEL = "orch.address"
_KILLED = 128 + signal.SIGKILL
_CLEAN_EXITS = (0, 128 + signal.SIGINT, 128 + signal.SIGTERM)


@dataclass(frozen=True)
class Container:
    id: str
    service: str
    address: str
    image: str
    status: str  # Docker's word, such as "running" or "exited"
    exit_code: int
    option_words: str = field(repr=False)  # they may hold secrets

    @property
    def is_up(self) -> bool:
        return self.status in ("running", "restarting")

    @property
    def has_failed(self) -> bool:
        return not self.is_up and self.exit_code not in _CLEAN_EXITS

    @property
    def was_killed(self) -> bool:
        return not self.is_up and self.exit_code == _KILLED

    def options(self) -> Mapping[str, str]:
        """Its launch options; none if they are malformed, which the server itself reports."""
        try:
            return parse_pairs(shlex.split(self.option_words))
        except ValueError:
            return {}

    def start(self) -> None:
        _docker("start", self.id)

    def failure(self) -> SetupError:
        log = _docker("logs", f"--tail={_LOG_TAIL_LINES}", self.id, stderr=subprocess.STDOUT)
        return SetupError(
            f"The {self.service} container exited with status {self.exit_code}. Start it with "
            f"`docker compose up -d`, or do without containers after `docker compose down`.\n{log}"
        )


def find_containers() -> dict[str, Container]:
    """By service, stopped ones included. Empty unless one of them is up.

    ORCH_COMPOSE_PROJECT names another project to use; an empty value means not to look.
    """
    found = {each.service: each for each in project_containers()}
    return found if any(each.is_up for each in found.values()) else {}


def project_containers() -> list[Container]:
    """Those that are up come last."""
    project = os.environ.get("ORCH_COMPOSE_PROJECT", _DEFAULT_PROJECT)
    if not project or _daemon_is_elsewhere():
        return []
    labels = [f"com.docker.compose.project={project}", "com.docker.compose.oneoff=False"]
    filters = [f"--filter=label={label}" for label in (*labels, _ADDRESS_LABEL)]
    ids = _docker("ps", "--all", "--quiet", *filters).split()
    inspected = json.loads(_docker("inspect", *ids) or "[]") if ids else []
    return sorted(map(_container, inspected), key=lambda each: each.is_up)


def _daemon_is_elsewhere() -> bool:
    """Another machine's containers publish their ports on that machine's loopback."""
    # The current context also stands for DOCKER_HOST, where that is set.
    endpoint = _docker("context", "inspect", "--format={{.Endpoints.docker.Host}}").strip()
    scheme, _, address = endpoint.partition("://")
    return scheme == "ssh" or (scheme == "tcp" and not is_local(address))


def _container(inspected: Mapping[str, Any]) -> Container:
    config, state = inspected["Config"], inspected["State"]
    variables = dict(each.partition("=")[::2] for each in config["Env"] or [])
    return Container(
        id=inspected["Id"],
        service=config["Labels"]["com.docker.compose.service"],
        address=config["Labels"][_ADDRESS_LABEL],
        image=config["Image"].removesuffix(":latest"),
        status=state["Status"],
        exit_code=state["ExitCode"],
        option_words=variables.get("ORCH_OPTIONS", ""),
    )


def _docker(*arguments: str, stderr: int = subprocess.DEVNULL) -> str:
    """Its output, which is empty on a machine without a working Docker."""
    try:
        return subprocess.run(
            ["docker", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            errors="replace",
            timeout=_TIMEOUT_S,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
