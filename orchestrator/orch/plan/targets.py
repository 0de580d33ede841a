"""What `--sim` and `--policy` name."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from orch_common.addresses import is_address
from orch_common.errors import BadInputError, unknown_name
from orch_common.loading import is_reference

if TYPE_CHECKING:  # pydantic is slow to import
    from orch.plan.config import SweepConfig


@dataclass(frozen=True)
class Service:
    folder: str  # under services/
    package: str
    summary: str


SIMS = {"sim": Service("sim", "orch_sim", "LIBERO and robosuite")}
POLICY_SERVICES = {
    "scripted": Service("policy_scripted", "orch_scripted", "the privileged reference policy"),
    "openvla": Service("policy_openvla", "orch_openvla", "OpenVLA"),
    "vla_jepa": Service("policy_vlajepa", "orch_vlajepa", "VLA-JEPA and other LeRobot policies"),
}
BUILT_IN_POLICIES = {
    "random": "uniform random actions; options: chunk, cameras",
    "replay": "recorded actions; options: source, policy, condition",
}
SPEECH_SERVICES = {
    "asr": Service("asr", "orch_asr", "Whisper"),
    "tts": Service("tts", "orch_tts", "Piper"),
}
ROBOT = Service("robot", "orch_robot", "a real robot")
SERVICES = SIMS | POLICY_SERVICES | SPEECH_SERVICES
DEFAULT_POLICY = "scripted"
MAX_POLICIES = 256
_BRIDGES = ("openpi://", "vla-eval://")
_LABELLED = re.compile(r"(\w[\w.+@ -]*)=(.+)")

Kind = Literal["service", "built-in", "address", "bridge", "object"]


@dataclass(frozen=True)
class Target:
    kind: Kind
    source: Any  # a name, an address, "module:object", or the object itself
    label: str = ""  # empty until the server has said its name
    options: Mapping[str, str] = field(default_factory=dict)
    suites: tuple[str, ...] = ()  # so that a service can fetch their weights as it loads

    @property
    def name(self) -> str:
        if isinstance(self.source, str):
            return self.source
        return str(getattr(self.source, "__name__", type(self.source).__name__))


def sim_target(config: "SweepConfig") -> Target:
    return _with_options(Target(_kind("sim", config.sim, SIMS, {}), config.sim), config.sim_option)


def policy_targets(config: "SweepConfig") -> list[Target]:
    if len(config.policy) > MAX_POLICIES:
        raise BadInputError(f"A sweep has at most {MAX_POLICIES} policies and replicas.")
    targets = [
        replace(_policy_target(entry), suites=tuple(config.suite))
        for entry in config.policy or [DEFAULT_POLICY]
    ]
    targets = _with_replicas_joined(targets)
    labels = [target.label for target in targets if target.label]
    require_distinct(labels)
    return [
        _with_options(target, options_for(target.label, labels, config.policy_option))
        for target in targets
    ]


def options_for(label: str, labels: list[str], options: Mapping[str, str]) -> dict[str, str]:
    """Of options written KEY or LABEL.KEY, those that apply to `label`."""
    owned = [(_owner(key, labels), key.rpartition(".")[2], text) for key, text in options.items()]
    return {key: text for wanted in ("", label) for owner, key, text in owned if owner == wanted}


def _with_replicas_joined(targets: list[Target]) -> list[Target]:
    """Addresses that were given one label are replicas of one policy."""
    joined: dict[str | int, Target] = {}
    for number, target in enumerate(targets):
        key = target.label if target.label and target.kind == "address" else number
        source = f"{joined[key].source},{target.source}" if key in joined else target.source
        joined[key] = replace(target, source=source)
    return list(joined.values())


def require_distinct(labels: list[str]) -> None:
    for label, count in Counter(labels).items():
        if count > 1:
            raise BadInputError(
                f"Two policies are called {label!r}, and would be mixed in one score. "
                "Name each with --policy LABEL=POLICY."
            )


def _policy_target(entry: Any) -> Target:
    label, source = entry if isinstance(entry, tuple) else ("", entry)
    if isinstance(entry, str) and (match := _LABELLED.fullmatch(entry)):
        label, source = match.groups()
    target = Target(_kind("policy", source, POLICY_SERVICES, BUILT_IN_POLICIES), source)
    if target.kind not in ("address", "bridge"):
        label = label or target.name.rpartition(":")[2]
    return replace(target, label=label)


def _kind(role: str, source: Any, services: Mapping[str, Any], built_in: Mapping[str, Any]) -> Kind:
    if not isinstance(source, str):
        return "object"
    if source in services:
        return "service"
    if source in built_in:
        return "built-in"
    if role == "policy" and source.startswith(_BRIDGES):
        return "bridge"
    if all(map(is_address, source.split(","))):
        return "address"
    if is_reference(source):
        return "object"
    unknown = unknown_name(role, source, [*services, *built_in])
    raise BadInputError(f"{unknown} It may also be host:port or module:object.")


def _owner(key: str, labels: list[str]) -> str:
    """The label that an option is for; empty if it is for all."""
    label = key.rpartition(".")[0]
    if label and label not in labels:
        raise unknown_name("label", label, labels)
    return label


def _with_options(target: Target, options: Mapping[str, str]) -> Target:
    if options and target.kind == "address":
        raise BadInputError(
            f"{target.name} is already running, so it cannot take the option "
            f"{next(iter(options))!r}. Give options where that server is started."
        )
    return replace(target, options=options)
