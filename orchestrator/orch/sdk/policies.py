"""Plain functions and objects as policies."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from orch_common.environments.contract import Action, State
from orch_common.errors import BadInputError
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import common_pb2, policy_pb2

_DEBUG_FIELDS = ("scores", "probabilities", "logits", "confidence", "model_version")


@dataclass(frozen=True)
class Decision:
    action: Action
    debug_info: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class PolicyAdapter:
    """Gives a policy its name."""

    name: str
    policy: Any

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise BadInputError(f"A policy's name must be some text, not {self.name!r:.80}.")
        if inspect.isclass(self.policy):
            raise BadInputError(f"The policy {self.name!r} is a class; give an instance of it.")
        if not callable(_decider(self.policy)):
            raise BadInputError(f"The policy {self.name!r} is no function, and has no `decide`.")

    def decide(self, state: State) -> Decision:
        action, debug = _parts(_decider(self.policy)(state))
        return Decision(action, dict(debug or {}))


def named(policy: Any, name: str | None = None) -> PolicyAdapter:
    if isinstance(policy, PolicyAdapter):
        return PolicyAdapter(name or policy.name, policy.policy)
    own = getattr(policy, "version", None) or getattr(policy, "__name__", type(policy).__name__)
    return PolicyAdapter(name or str(own), policy)


class ScenarioPolicy(Policy):
    """`on_debug` hears each decision's debug values as they are, before they become JSON."""

    def __init__(self, adapter: PolicyAdapter, on_debug: Callable[[Any], None]) -> None:
        self._name, self._reset = adapter.name, _resetter(adapter.policy)
        self._episode = _Episode(_decider(adapter.policy), on_debug)

    def describe(self) -> policy_pb2.PolicyDescription:
        identity = common_pb2.Identity(name=self._name)
        return policy_pb2.PolicyDescription(identity=identity, max_episodes=1)

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        self._reset(start.seed % 2**32)  # as much as every library takes
        return self._episode


class _Episode(PolicyEpisode):
    def __init__(self, decide: Callable[[State], Any], on_debug: Callable[[Any], None]) -> None:
        self._decide, self._on_debug = decide, on_debug

    def act(self, observation: Observation) -> Chunk:
        action, debug = _parts(self._decide(dict(observation.state)))
        self._on_debug(debug)
        return Chunk([action], debug)


def _decider(policy: Any) -> Any:
    return getattr(policy, "decide", policy)


def _resetter(policy: Any) -> Callable[[int], object]:
    """Calls the policy's `reset()` or `reset(seed)`, if it has one."""
    reset = getattr(getattr(policy, "__self__", policy), "reset", None)
    if not callable(reset):
        return lambda seed: None
    parameters = inspect.signature(reset).parameters
    if "seed" in parameters:
        return lambda seed: reset(seed=seed)
    return lambda seed: reset()


def _parts(answer: Any) -> tuple[Action, Mapping[str, Any] | None]:
    if isinstance(answer, Decision):
        return answer.action, answer.debug_info
    if isinstance(answer, dict) and "action" in answer:
        debug = {key: answer[key] for key in _DEBUG_FIELDS if key in answer}
        return answer["action"], debug | dict(answer.get("debug_info") or {})
    if isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], dict | None):
        return answer[0], answer[1]
    return answer, None
