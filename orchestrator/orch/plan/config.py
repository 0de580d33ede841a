"""The settings of a sweep. Flags, config files and the Python call all use these names."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from orch_common.options import parse_pairs, user_path
from orch_common.settings import Settings

_RANGE = re.compile(r"([0-9]{1,5})(?:\s*-\s*([0-9]{1,5}))?")
_MAX_INDEX = 2**31 - 1


def _listed(given: Any) -> Any:
    if given is None:  # an option with nothing after it
        return []
    return given if isinstance(given, list | tuple | range) else [given]


def _names(given: Any) -> list[str]:
    names = (name.strip() for item in _listed(given) for name in str(item).split(","))
    return list(dict.fromkeys(name for name in names if name))


def _task_ids(given: Any) -> list[int]:
    spans = []
    for part in _names(given) or [""]:
        match = _RANGE.fullmatch(part)
        if match is None or int(match[2] or match[1]) < int(match[1]):
            raise ValueError(f"{part!r} is not a task number or a range; write them as 0,3-5.")
        spans.append((int(match[1]), int(match[2] or match[1])))
    ids: list[int] = []
    for first, last in sorted(spans):
        ids += range(max(first, ids[-1] + 1 if ids else 0), last + 1)
    return ids


def _policies(given: Any) -> Any:
    return list(given.items()) if isinstance(given, Mapping) else _listed(given)


def _sim(given: Any) -> Any:
    """Several addresses are replicas."""
    return ",".join(map(str, given)) if isinstance(given, list | tuple) else given


def _options(given: Any) -> dict[str, str]:
    if not isinstance(given, Mapping):
        return parse_pairs(map(str, _listed(given)))
    return {str(key): ",".join(map(str, _listed(value))) for key, value in given.items()}


Options = Annotated[dict[str, str], BeforeValidator(_options)]
Count = Annotated[int, Field(ge=1, le=_MAX_INDEX)]


class SweepConfig(Settings):
    # Each is "[LABEL=]NAME", an object, or a (label, name or object) pair.
    policy: Annotated[list[Any], BeforeValidator(_policies)] = Field([])
    # Keys are KEY for every policy, or LABEL.KEY for one.
    policy_option: Options = Field({})
    sim: Annotated[Any, BeforeValidator(_sim)] = "sim"
    sim_option: Options = Field({})
    suite: Annotated[list[str], BeforeValidator(_names)] = Field([])
    tasks: Annotated[list[int] | None, BeforeValidator(_task_ids)] = None
    episodes: Count | None = None  # per task
    first_episode: Annotated[int, Field(ge=0, le=_MAX_INDEX)] = 0
    max_steps: Count | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 7
    sim_seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    # Let the world run on while the policy thinks: by its measured latency, or by these seconds.
    latency: Literal["measured"] | Annotated[float, Field(ge=0, le=60)] | None = None
    stop_early: bool = False  # once one of two policies is shown to be better

    # Each is a condition or panel as text, or a mapping of labels to chains of steps.
    speech: Annotated[list[str | dict[str, Any]], BeforeValidator(_listed)] = Field([])
    asr: Annotated[list[str], BeforeValidator(_listed)] = Field([])  # each is "[LABEL=]MODEL"
    asr_option: Options = Field({})
    voice: Annotated[list[str], BeforeValidator(_listed)] = Field([])
    takes: Count = 10  # draws of a random condition for each instruction

    reuse: bool = True  # copy an episode whose text was already run from the same start
    ray: str | None = None
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None
    retries: Annotated[int, Field(ge=0, le=100)] = 3
    timeout: Annotated[float, Field(gt=0, le=1e7)] = 600.0  # seconds for one answer from a server
    out: Annotated[Path, AfterValidator(user_path)] | None = None
    resume: bool = False

    @property
    def is_spoken(self) -> bool:
        return bool(self.speech or self.asr or self.asr_option or self.voice)


# These settings cannot change a result.
HOW_TO_RUN = frozenset({"reuse", "ray", "workers", "retries", "timeout", "out", "resume"})
