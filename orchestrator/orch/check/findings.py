"""Runs checks in order and records how each one ended."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

from orch_common.errors import OrchError, UnavailableError

Result = TypeVar("Result")
Checks = Mapping[str, Callable[[], None]]

_RETRY_INTERVAL_S = 0.1


class ViolationError(OrchError):
    """The server broke the protocol. The message says what to fix."""


class NotCheckedError(OrchError):
    """The check does not apply to this server. The message says why."""


@dataclass(frozen=True)
class Finding:
    check: str
    outcome: Literal["passed", "failed", "skipped"]
    message: str = ""


def require(condition: object, fix: str) -> None:
    if not condition:
        raise ViolationError(fix)


def run_checks(checks: Checks) -> Iterator[Finding]:
    """Once the server stops answering, the rest are skipped rather than waited for."""
    answers = True
    for name, check in checks.items():
        if not answers:
            yield Finding(name, "skipped", "The server has stopped answering.")
            continue
        try:
            check()
        except NotCheckedError as reason:
            yield Finding(name, "skipped", str(reason))
        except OrchError as error:
            answers = not isinstance(error, UnavailableError)
            yield Finding(name, "failed", str(error))
        else:
            yield Finding(name, "passed")


def patiently(attempt: Callable[[], Result], timeout_s: float) -> Result:
    """Retry while the server is loading, or is still freeing the place of an earlier episode."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            return attempt()
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_INTERVAL_S)
