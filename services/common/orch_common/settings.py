"""Settings that users type: strict models, read from files, with errors that name the key.

For the orchestrator and the robot server: it needs pydantic, PyYAML and Python 3.11.
"""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pydantic

from orch_common.errors import BadInputError, unknown_name

MAX_FILE_BYTES = 1 << 20
MAX_DEPTH = 64
_MAX_INTEGER_BITS = 256
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# tomllib's memory grows with the square of a dotted key's length.
_DEEP_KEY = re.compile(rf"""(\.[ \t]*([\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){{{MAX_DEPTH}}}""")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys_with_values(cls, given: Any) -> Any:
        """A key with nothing after it takes its default."""
        if not isinstance(given, Mapping):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise unknown_name("setting", str(key), cls.model_fields)
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except pydantic.ValidationError as error:
            raise BadInputError("\n".join(map(_explain, error.errors()))) from None


def _explain(problem: Mapping[str, Any]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if cause := problem.get("ctx", {}).get("error"):
        return f"{place}: {cause}" if place else str(cause)
    got = "" if problem["type"] == "missing" else f", not {problem['input']!r:.80}"
    return f"{place}: {problem['msg']}{got}."


def read_settings_file(path: Path) -> dict[str, Any]:
    """JSON or TOML by its suffix, otherwise YAML."""
    try:
        with path.open(encoding="utf-8-sig") as file:  # a pipe has no size to ask for
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text.encode()) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
        content = _parse(text, path.suffix.lower())
        _require_plain(content, MAX_DEPTH)
    except UnicodeDecodeError:
        raise BadInputError(f"Cannot read {path}: save it as UTF-8.") from None
    except RecursionError:
        raise BadInputError(f"Cannot read {path}: {_TOO_DEEP}") from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise BadInputError(f"Cannot read {path}: {cause}") from None
    if not isinstance(content, dict):
        raise BadInputError(f"{path} must hold settings as keys and values.")
    return content


def _parse(text: str, suffix: str) -> Any:
    if suffix == ".json":
        return json.loads(text, object_pairs_hook=without_repeats)
    if suffix == ".toml":
        if _DEEP_KEY.search(text):
            raise ValueError(_TOO_DEEP)
        return tomllib.loads(text)
    from orch_common.strict_yaml import parse_yaml

    return parse_yaml(text, 2 * MAX_FILE_BYTES)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. By itself, json keeps only the last of two equal keys."""
    content: dict[str, Any] = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f"the key {key!r} is given twice in one object")
        content[key] = value
    return content


def _require_plain(value: Any, depth_left: int) -> None:
    """Refuses what could not even be shown in a message, or passed to a service."""
    if isinstance(value, dict | list | tuple | set):
        if not depth_left:
            raise ValueError(_TOO_DEEP)
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_plain(member, depth_left - 1)
    elif isinstance(value, str) and _NOT_TEXT.search(value):
        raise ValueError(f"{value!r:.80} holds a character that is not text")
    elif isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
        raise ValueError("a number is too large")
