"""The config file of `orch run`."""

import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from orch.analyse.rule_files import load_ruleset
from orch.analyse.rules import Ruleset
from orch.sdk.criteria import SuccessCriteria
from orch.sdk.policies import PolicyAdapter, named
from orch.sdk.scenario_table import load_scenarios_csv
from orch.sdk.scenarios import load_scenarios_json, load_scenarios_python
from orch_common.environments.contract import EnvironmentAdapter, Scenario
from orch_common.errors import BadInputError, OrchError, describe_error
from orch_common.loading import load_object
from orch_common.settings import Settings, read_settings_file


class _Policy(Settings):
    path: str
    name: str | None = None


class _Source(Settings):
    type: Literal["python", "json", "csv"]
    path: str


class _Environment(Settings):
    path: str
    kwargs: dict[str, Any] = Field({})


class _File(Settings):
    policies: list[_Policy] = Field(min_length=1)
    scenario_sources: list[_Source] = Field(min_length=1)
    baseline_policy: str | None = None
    ruleset: Any = None
    success_criteria: Any = None
    environment: _Environment | None = None
    repeats: int = Field(1, ge=1)


@dataclass(frozen=True)
class EvalConfig:
    """The arguments of `EvalRunner`."""

    policies: list[PolicyAdapter]
    scenarios: list[Scenario]
    success_criteria: SuccessCriteria | None
    ruleset: Ruleset | None
    baseline_policy: str
    environment: EnvironmentAdapter | None = None
    repeats: int = 1


def load_eval_config(config_path: str | Path) -> EvalConfig:
    """Files are found beside the config; modules there too, or in the current folder."""
    folder = Path(config_path).parent
    file = _File.of(read_settings_file(Path(config_path)))
    if file.ruleset is not None and file.success_criteria is not None:
        raise BadInputError("Give either a ruleset or success_criteria, not both.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    policies = [named(load_object(each.path, folder), each.name) for each in file.policies]
    return EvalConfig(
        policies,
        [each for source in file.scenario_sources for each in _scenarios(source, folder)],
        _criteria(file.success_criteria, folder),
        _ruleset(file.ruleset, folder),
        file.baseline_policy or policies[0].name,
        _environment(file.environment, folder) if file.environment else None,
        file.repeats,
    )


def _scenarios(source: _Source, folder: Path) -> list[Scenario]:
    if source.type == "python":
        return load_scenarios_python(source.path, folder)
    load = load_scenarios_csv if source.type == "csv" else load_scenarios_json
    return load(folder / Path(source.path).expanduser())


def _ruleset(given: Any, folder: Path) -> Ruleset | None:
    if isinstance(given, dict):
        return Ruleset.from_mapping(given, folder)
    return None if given is None else load_ruleset(_file(given, "ruleset", folder))


def _criteria(given: Any, folder: Path) -> SuccessCriteria | None:
    if given is not None and not isinstance(given, dict):
        given = read_settings_file(_file(given, "success_criteria", folder))
    return None if given is None else SuccessCriteria.from_mapping(given)


def _file(given: Any, key: str, folder: Path) -> Path:
    if not isinstance(given, str):
        raise BadInputError(f"{key} must be a file's path or an object, not {given!r:.80}.")
    return folder / Path(given).expanduser()


def _environment(entry: _Environment, folder: Path) -> Any:
    found = load_object(entry.path, folder)
    if not inspect.isclass(found) and (hasattr(found, "step") or not callable(found)):
        if entry.kwargs:
            raise BadInputError(f"{entry.path} is already made, so it cannot take kwargs.")
        return found
    try:
        return found(**entry.kwargs)
    except OrchError:
        raise
    except Exception as error:
        raise BadInputError(f"{entry.path} failed to load: {describe_error(error)}") from error
