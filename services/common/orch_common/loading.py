"""Finds the object that `module:object` names."""

import functools
import importlib
import os
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from orch_common.errors import BadInputError, describe_error, unknown_name
from orch_common.options import user_path

_REFERENCE = re.compile(r"(.+\.py|[^\W\d][\w.]*):([^\W\d][\w.]*)")
# The modules that were found in users' folders, whatever imported them.
_users_modules: set[str] = set()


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
        file = folder / user_path(module)
        if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises for a long name
            raise BadInputError(f"Cannot import {module!r}: there is no file {file}.")
        folder, module = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    before = set(sys.modules)
    try:
        loaded = importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise BadInputError(f"Cannot import {module!r}: {describe_error(error)}") from error
    for name in sorted(_users_modules | {module.partition(".")[0]}):
        _refuse_namesake(name, folder)
    new = (name for name in set(sys.modules) - before if "." not in name)
    _users_modules.update(name for name in new if _file_in(folder, name))
    return functools.reduce(_attribute, path.split("."), loaded)


def _file_in(folder: Path, module: str) -> Path | None:
    spec = PathFinder.find_spec(module, [str(folder)])
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _refuse_namesake(module: str, folder: Path) -> None:
    """Python would quietly give v1/policy.py to whoever asks for v2/policy.py."""
    wanted = _file_in(folder, module)
    if wanted is None or module not in sys.modules:
        return
    held = getattr(sys.modules[module], "__file__", None)
    if held is None or Path(held).resolve() != wanted:
        raise BadInputError(
            f"Cannot import {wanted}: the name {module!r} is taken by {held or 'another module'}, "
            "and one process holds only one module of a name. Rename the file, or give it a "
            "process of its own, such as with `orch serve`."
        )


def _attribute(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        raise unknown_name("object", name, (each for each in dir(owner) if each[0] != "_"))
    return getattr(owner, name)
