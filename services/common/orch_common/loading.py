"""Finds the object that `module:object` names."""

import functools
import importlib
import re
import sys
from pathlib import Path
from typing import Any

from orch_common.errors import BadInputError, describe_error, unknown_name

_REFERENCE = re.compile(r"(.+\.py|[^\W\d][\w.]*):([^\W\d][\w.]*)")


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def load_object(reference: str, folder: Path | None = None) -> Any:
    """The module is a name or a .py file, looked for in `folder` (default: the current one) too."""
    match = _REFERENCE.fullmatch(reference)
    if match is None:
        raise BadInputError(f"{reference!r} is not of the form module:object.")
    module, path = match.groups()
    folder = (folder or Path()).absolute()
    if module.endswith(".py"):
        file = folder / Path(module).expanduser()
        folder, module = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        loaded = importlib.import_module(module)
    except Exception as error:
        raise BadInputError(f"Cannot import {module!r}: {describe_error(error)}") from error
    return functools.reduce(_attribute, path.split("."), loaded)


def _attribute(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        raise unknown_name("object", name, (each for each in dir(owner) if each[0] != "_"))
    return getattr(owner, name)
