"""Gives each episode its own copy of a user's policy object, without copying its model."""

import copy
import functools
import random
import sys
import types
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

_COPIED_WHOLE = (set, bytearray, np.random.Generator, np.random.RandomState, random.Random)
_CLASS_STATE = (list, deque, dict, np.ndarray, *_COPIED_WHOLE)
# An array this large holds weights, not an episode's state.
_MAX_COPIED_BYTES = 1 << 20


def episode_copy(policy: Any) -> Any:
    """Copies containers, small arrays, random generators, and objects of the user's own classes.

    Everything else, such as a torch module, tokenizer or connection, is shared.
    """
    if isinstance(policy, types.FunctionType):
        return policy
    owner = policy.__self__ if isinstance(policy, types.MethodType) else policy
    return _Copier(_package(type(owner))).copy(policy)


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


@functools.cache
def _is_library(package: str) -> bool:
    """Whether it is part of Python, of orch, or installed, as opposed to the user's own source."""
    file = getattr(sys.modules.get(package), "__file__", None)
    if package in sys.stdlib_module_names or package in ("orch", "orch_common", "google"):
        return True
    return file is not None and any(part.endswith("-packages") for part in Path(file).parts)


class _Copier:
    def __init__(self, package: str) -> None:
        self._package = package
        self._copies: dict[int, Any] = {}

    def copy(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, types.MethodType):
            return types.MethodType(value.__func__, self.copy(value.__self__))
        if type(value) is tuple:
            return tuple(map(self.copy, value))
        small_array = isinstance(value, np.ndarray) and value.nbytes <= _MAX_COPIED_BYTES
        if small_array or isinstance(value, _COPIED_WHOLE):
            return self._copies.setdefault(id(value), copy.deepcopy(value))
        # A copy with a finaliser would close what the original still uses.
        is_own = self._is_own(type(value)) and not hasattr(type(value), "__del__")
        if isinstance(value, list | deque | dict) or is_own:
            return self._copy_members(value)
        return value

    def _is_own(self, kind: type) -> bool:
        return _package(kind) == self._package or not _is_library(_package(kind))

    def _copy_members(self, value: Any) -> Any:
        try:
            twin = self._copies[id(value)] = copy.copy(value)
        except TypeError:  # an extension type, such as an inference engine
            return value
        if twin is value:  # such as a member of an enum
            return value
        if isinstance(twin, list | deque):
            twin.clear()
            twin.extend(map(self.copy, value))
        elif isinstance(twin, dict):
            twin.update({key: self.copy(member) for key, member in value.items()})
        else:
            for name, member in self._attributes(value).items():
                if (copied := self.copy(member)) is not member:
                    object.__setattr__(twin, name, copied)
        return twin

    def _attributes(self, value: Any) -> dict[str, Any]:
        """Its slots and attributes, and containers such as `queue = []` in its class's body."""
        found: dict[str, Any] = {}
        for kind in filter(self._is_own, reversed(type(value).__mro__)):
            for name, member in vars(kind).items():
                is_slot = isinstance(member, types.MemberDescriptorType) and hasattr(value, name)
                is_state = isinstance(member, _CLASS_STATE) and hasattr(value, "__dict__")
                if (is_slot or is_state) and not name.startswith("__"):
                    found[name] = getattr(value, name)
        return found | getattr(value, "__dict__", {})
