"""Launch options: KEY=VALUE text, turned into the typed arguments of a class or function."""

import inspect
import json
import os
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from orch_common.errors import BadInputError, unknown_name

Built = TypeVar("Built")

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SECRET_KEY = re.compile(
    r"(token|secret|passw(or)?d|passphrase|credentials?|authorization|(^|[_.-])auth"
    r"|(api|access|secret|private)[_-]?key)$",
    re.IGNORECASE,
)
# A user and password before the host, or a key or signature among the parameters.
_SECRET_IN_URL = re.compile(
    r"(?<=://)[^/\s@]+(?=@)|(?<=[?&])[\w-]{0,40}(token|key|secret|sig|signature)=[^&\s]+",
    re.IGNORECASE,
)
_HIDDEN = "(hidden)"


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    options = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise BadInputError(f"An option is written KEY=VALUE, not {pair!r}.")
        options[key] = value
    return options


def without_secrets(options: Mapping[str, str]) -> dict[str, str]:
    """The options as they may be printed or stored."""
    return {
        key: _HIDDEN if _SECRET_KEY.search(key) else _SECRET_IN_URL.sub(_HIDDEN, text)
        for key, text in options.items()
    }


def user_path(text: str | Path) -> Path:
    """With ~ expanded. Path.expanduser raises for a name such as ~$lock.csv."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def call_with_options(factory: Callable[..., Built], options: Mapping[str, str]) -> Built:
    """Call `factory` with each option as the type of its parameter's annotation or default."""
    parameters = inspect.signature(factory).parameters.values()
    named = {each.name: each for each in parameters if each.kind not in _VARIADIC}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    for key in options:
        if key not in named and not takes_any:
            raise unknown_name("option", key, named)
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in options:
            raise BadInputError(f"The option {name!r} is required.")
    kinds = _parameter_types(factory, named)
    return factory(**{key: _convert(key, text, kinds.get(key)) for key, text in options.items()})


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _parameter_types(
    factory: Callable[..., Any], parameters: Mapping[str, inspect.Parameter]
) -> dict[str, Any]:
    defaults = {
        name: type(each.default)
        for name, each in parameters.items()
        if isinstance(each.default, str | bool | Path | tuple)
    }
    try:
        hints = typing.get_type_hints(factory.__init__ if isinstance(factory, type) else factory)  # type: ignore[misc]
    except (NameError, TypeError):  # annotations that exist only for a type checker
        hints = {}
    return defaults | hints


def _convert(key: str, text: str, kind: Any) -> Any:
    origin, members = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _convert(key, text, next(each for each in members if each is not type(None)))
    if origin in (tuple, list):
        items = [item.strip() for item in text.split(",") if item.strip()]
        return origin(_convert(key, item, members[0] if members else None) for item in items)
    if origin is typing.Literal:
        choices = {str(choice): choice for choice in members}
        if text not in choices:
            raise unknown_name(key, text, choices)
        return choices[text]
    if isinstance(origin, type) and issubclass(origin, Path):
        return user_path(text)
    if kind in (bool, int, float, str):
        return _scalar(key, text, kind)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _scalar(key: str, text: str, kind: type) -> Any:
    try:
        return _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise BadInputError(f"The option {key!r} must be {wanted}, not {text!r}.") from None
