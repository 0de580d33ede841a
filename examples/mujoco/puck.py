"""Policies for the world in puck.xml. docs/simulators.md has the command that compares them."""

from typing import Any

from orch import PolicyInput


def damped(seen: PolicyInput) -> Any:
    position, velocity = seen.state[:2], seen.state[2:]
    return -4 * position - 3 * velocity


def undamped(seen: PolicyInput) -> Any:
    """Pushes slightly askew, so it tends to circle the target."""
    x, y = seen.state[:2]
    return [-4 * x + 0.6 * y, -4 * y - 0.6 * x]
