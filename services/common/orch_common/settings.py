"""Settings that users type: strict models, read from files, with errors that name the key.

For the orchestrator and the robot server: it needs pydantic, PyYAML and Python 3.11.
"""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pydantic

from orch_common.errors import BadInputError, unknown_name

MAX_FILE_BYTES = 1 << 20


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown_name("setting", str(key), cls.model_fields)
        return given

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
    import yaml

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInputError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
        text = path.read_text("utf-8-sig")
        parsers: dict[str, Any] = {".json": json.loads, ".toml": tomllib.loads}
        content = parsers.get(path.suffix.lower(), yaml.safe_load)(text)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise BadInputError(f"Cannot read {path}: {error}") from None
    if not isinstance(content, dict):
        raise BadInputError(f"{path} must hold settings as keys and values.")
    return content
