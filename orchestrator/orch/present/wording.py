"""Numbers, names and tables, as the terminal and every page show them."""

from collections.abc import Sequence
from typing import NamedTuple

Bounds = tuple[float, float]

RATE_HEADERS = (">success", ">rate", ">95% interval")


class Table(NamedTuple):
    title: str
    # One that starts with ">" is aligned to the right.
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def span(bounds: Bounds) -> str:
    return f"{100 * bounds[0]:.1f}-{bounds[1]:.1%}"


def rate_cells(successes: int, episodes: int, interval: Bounds) -> list[str]:
    """Under RATE_HEADERS."""
    if not episodes:
        return ["0/0", "-", "-"]
    return [f"{successes}/{episodes}", percent(successes / episodes), span(interval)]


def points(difference: float) -> str:
    return f"{100 * difference + 0.0:+.1f}"


def points_span(interval: Bounds) -> str:
    return " to ".join(map(points, interval))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shown(title: str, total: int, limit: int) -> str:
    return f"{title} ({total:,})" if total <= limit else f"{title} ({limit:,} of {total:,})"


def policy_name(name: str, privileged: bool, explained: bool = False) -> str:
    return name + f" (privileged{': it sees object poses' * explained})" * privileged
