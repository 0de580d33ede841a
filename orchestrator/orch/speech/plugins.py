"""Conditions, recognisers, voices and metrics that other packages register as entry points."""

import inspect
from importlib import metadata
from typing import Any, Literal

from orch_common.errors import BadInputError, describe_error

Kind = Literal["conditions", "recognisers", "voices", "metrics"]


def registered(kind: Kind) -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=f"orch.{kind}")}


def load(entry: metadata.EntryPoint) -> Any:
    try:
        return entry.load()
    except Exception as error:
        raise BadInputError(
            f"The plug-in {entry.name} ({entry.value}) failed to load: {describe_error(error)}"
        ) from error


def summary(plugin: object) -> str:
    """The first line of its docstring."""
    return (inspect.getdoc(plugin) or "").partition("\n")[0]
