"""A digest of a user's code: a module, and the modules beside it that it imports."""

import ast
import hashlib
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from orch_common.identity import digest


def code_digest(module: ModuleType | None) -> str:
    """From the source's import statements, so it does not depend on what has been run so far."""
    named = getattr(module, "__file__", None)
    if module is None or not named:
        return ""
    file = Path(named).resolve()
    depth = len(module.__package__.split(".")) if module.__package__ else 0
    root = file.parents[min(depth, len(file.parents) - 1)]
    # Beside an installed package lies every other library.
    installed = root.name.endswith("-packages")
    within = root / file.relative_to(root).parts[0] if installed else root
    found, waiting = {file}, [file]
    while waiting:
        new = {each for each in _imported(waiting.pop(), root) if each.is_relative_to(within)}
        waiting += new - found
        found |= new
    own, *helpers = (digest(each) for each in (file, *sorted(found - {file})))
    together = hashlib.sha256(" ".join([own, *helpers]).encode()).hexdigest()
    return together[: len(own)] if helpers else own


def _imported(file: Path, root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):  # such as a compiled extension
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            folder = file.parents[min(level, len(file.parents)) - 1] if level else root
            for alias in node.names:
                yield from _files(folder, f"{package}.{alias.name}".strip(".").split("."))


def _files(folder: Path, parts: list[str]) -> Iterator[Path]:
    """Importing a.b.c runs a and a.b too."""
    for part in parts:
        candidates = folder / f"{part}.py", folder / part / "__init__.py"
        yield from (each for each in candidates if each.is_file())
        folder /= part
