"""Scenarios from Python and from JSON."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from orch_common.environments.contract import Scenario
from orch_common.errors import BadInputError, OrchError, describe_error
from orch_common.loading import load_object
from orch_common.settings import without_repeats


def as_scenario(given: Any) -> Scenario:
    if isinstance(given, Scenario):
        return given
    if isinstance(given, Mapping):
        return Scenario.from_mapping(given)
    raise BadInputError(f"A scenario is a Scenario or a dict, not {given!r:.80}.")


def split_tags(tags: Any) -> list[Any]:
    if isinstance(tags, str):
        return [tag.strip() for tag in tags.split("|") if tag.strip()]
    return list(tags) if isinstance(tags, list) else [] if tags is None else [tags]


def load_scenarios_python(reference: str, folder: Path | None = None) -> list[Scenario]:
    """`module:object` names some scenarios, or a function that gives them."""
    found = load_object(reference, folder)
    try:
        return _each(list(found() if callable(found) else found), reference)
    except OrchError:
        raise
    except Exception as error:
        raise BadInputError(f"{reference} gave no scenarios: {describe_error(error)}") from error


def load_scenarios_json(path: str | Path) -> list[Scenario]:
    text = read_text(path)
    try:
        content = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"Cannot read {path} as JSON: {error}") from None
    listed = content.get("scenarios") if isinstance(content, dict) else content
    if not (isinstance(listed, list) and listed):
        raise BadInputError(f'{path} must hold {{"scenarios": [...]}}, with at least one in it.')
    return _each(listed, path)


def read_text(path: str | Path) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInputError(
            f'{path} is not UTF-8. Save it as that ("CSV UTF-8" in Excel).'
        ) from None
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None


def _each(items: Iterable[Any], source: object) -> list[Scenario]:
    scenarios: list[Scenario] = []
    for item in items:
        try:
            scenarios.append(as_scenario(item))
        except BadInputError as error:
            raise BadInputError(f"{source}, scenario {len(scenarios) + 1}: {error}") from None
    return scenarios
