"""Rules as data, in a file of their own or inside a config."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from orch.analyse import rules
from orch.analyse.rules import Rule, Ruleset
from orch_common.errors import BadInputError, unknown_name
from orch_common.loading import load_object
from orch_common.settings import read_settings_file

# Each type's function, and its parameters by their keys in a file where those differ.
_TYPES: dict[str, tuple[Callable[..., Rule], dict[str, str]]] = {
    "require_outcome": (rules.require_outcome, {}),
    "forbid_failure": (rules.forbid_failure, {}),
    "max_steps": (rules.max_steps, {"limit": "max_steps"}),
    "require_metric": (rules.require_metric, {"metric_name": "metric"}),
    "custom": (rules.custom_rule, {"rule": "path"}),
}


def load_ruleset(path: str | Path) -> Ruleset:
    content = read_settings_file(Path(path))
    try:
        return ruleset_of(content, Path(path).parent)
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None


def ruleset_of(data: Mapping[str, Any], folder: Path | None) -> Ruleset:
    for key in data:
        if key != "rules":
            raise unknown_name("ruleset key", str(key), ["rules"])
    listed = data.get("rules", [])
    if not (isinstance(listed, list) and all(isinstance(each, Mapping) for each in listed)):
        raise BadInputError('"rules" must be a list of objects, each with a "type".')
    return Ruleset([_rule(each, folder) for each in listed])


def _rule(data: Mapping[str, Any], folder: Path | None) -> Rule:
    given = dict(data)
    if (kind := str(given.pop("type", ""))) not in _TYPES:
        raise unknown_name("rule type", kind, _TYPES)
    make, keys = _TYPES[kind]
    parameters = {keys.get(n, n): each for n, each in inspect.signature(make).parameters.items()}
    for key in given:
        if key not in parameters:
            raise unknown_name(f"key of {kind}", str(key), parameters)
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in given:
            raise BadInputError(f"A rule of type {kind} needs the key {key!r}.")
    if kind == "custom":
        given["path"] = load_object(str(given["path"]), folder)
    return make(**{parameters[key].name: value for key, value in given.items()})
