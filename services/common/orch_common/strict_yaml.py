"""YAML without its traps: repeated keys, aliases that multiply, and 010 as the number eight."""

import re
from typing import Any

import yaml

_TAG = "tag:yaml.org,2002:"
_NUMBERS = {
    "int": r"[-+]?(0|[1-9][0-9_]*|0x[0-9a-fA-F]+)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+"
    r"|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
}


class _Loader(yaml.SafeLoader):
    """1e-3 is a number. 010, 1:30 and 2025-01-31 are text."""


_Loader.yaml_implicit_resolvers = {
    first: [each for each in found if each[0].removeprefix(_TAG) not in (*_NUMBERS, "timestamp")]
    for first, found in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _kind, _pattern in _NUMBERS.items():
    yaml.add_implicit_resolver(_TAG + _kind, re.compile(f"({_pattern})$"), "-+.0123456789", _Loader)


def parse_yaml(text: str, max_size: int) -> Any:
    """Raises ValueError. `max_size` bounds values plus characters, with aliases written out."""
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _check(root, max_size)
        return loader.construct_document(root)
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "in ")) from None
    except (LookupError, AttributeError, TypeError, OverflowError) as error:
        raise ValueError(f"a value does not fit its tag or escape ({error})") from None


def _check(root: yaml.Node, size_left: int) -> None:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if (size_left := size_left - len(node.value)) < 0:
            raise ValueError("its aliases make it too large")
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            _refuse_repeats([key for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
            waiting += [each for pair in node.value for each in pair]


def _refuse_repeats(keys: list[yaml.ScalarNode]) -> None:
    seen = {"<<": 0}
    for key in keys:
        if seen.get(key.value):
            line = key.start_mark.line + 1
            raise ValueError(f"the key {key.value!r} is in line {seen[key.value]} and line {line}")
        seen.setdefault(key.value, key.start_mark.line + 1)
