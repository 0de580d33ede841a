"""Gives each episode its own copy of a user's policy object, without copying its model."""

import copy
import random
import types
from collections import deque
from typing import Any

import numpy as np

_COPIED_WHOLE = (set, bytearray, np.random.Generator, np.random.RandomState, random.Random)
# An array this large holds weights, not an episode's state.
_MAX_COPIED_BYTES = 1 << 20


def episode_copy(policy: Any) -> Any:
    """Copies containers, small arrays, generators, and objects of classes from the policy's module.

    Everything else, such as a torch module, tokenizer or connection, is shared.
    """
    if isinstance(policy, types.FunctionType):
        return policy
    owner = policy.__self__ if isinstance(policy, types.MethodType) else policy
    return _Copier(type(owner).__module__).copy(policy)


class _Copier:
    def __init__(self, module: str) -> None:
        self._module = module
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
        if isinstance(value, list | deque | dict) or type(value).__module__ == self._module:
            return self._copy_members(value)
        return value

    def _copy_members(self, value: Any) -> Any:
        twin = self._copies[id(value)] = copy.copy(value)
        if twin is value:  # such as a member of an enum
            return value
        if isinstance(twin, list | deque):
            twin.clear()
            twin.extend(map(self.copy, value))
            return twin
        members = twin if isinstance(twin, dict) else getattr(twin, "__dict__", {})
        members.update({key: self.copy(member) for key, member in members.items()})
        return twin
