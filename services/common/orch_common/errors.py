"""Errors whose message is written for the user, and which decide whether an episode is retried."""

import difflib
from collections.abc import Iterable

_MAX_COMPARED = 500  # characters; comparing takes quadratic time


class OrchError(Exception):
    """The message names the cause and, where there is one, the fix."""


class BadInputError(OrchError, ValueError):
    """The request, option or file is wrong, so trying again cannot help."""


class SetupError(OrchError):
    """The machine lacks something, such as assets or OpenGL, so the whole sweep stops."""


class UnavailableError(OrchError):
    """A lost connection, dead worker or time-out. The episode is retried from its start."""


class FaultError(OrchError):
    """A policy's or simulator's own code failed. The episode is an error and is not retried."""


class SwappedError(OrchError):
    """Another server now answers at this address, so going on would mix two in one score."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> BadInputError:
    """The error for a misspelt name, suggesting the nearest right one."""
    name, choices = name[:_MAX_COMPARED], sorted(known)
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return BadInputError(f"Unknown {kind} {name!r}.{hint} Known: {listed or 'none'}.")


def describe_error(error: BaseException) -> str:
    return str(error) if isinstance(error, OrchError) else f"{type(error).__name__}: {error}"
