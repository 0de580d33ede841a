"""Published success rates, for the runs that can fairly stand beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orch.plan.episodes import TRUE_TEXT, PlannedTask
from orch.store.manifest import Manifest
from orch_common import published
from orch_common.v1 import common_pb2

SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
TASKS = 10
SETTLE_STEPS = 10


@dataclass(frozen=True)
class Published:
    rate: float  # from 0 to 1
    source: str


@dataclass(frozen=True)
class _Study:
    source: str
    checkpoint: str
    options: Mapping[str, Sequence[str]]  # the values that each identity detail may have
    episodes: int  # per task
    max_steps: tuple[int, ...]  # in the order of SUITES, like the rates
    rates: tuple[float, ...]

    def used(self, identity: common_pb2.Identity) -> bool:
        return identity.checkpoint == self.checkpoint and all(
            identity.details.get(key, "") in allowed for key, allowed in self.options.items()
        )

    def ran(self, tasks: Sequence[PlannedTask], suite: int) -> bool:
        rules = range(self.episodes), self.max_steps[suite], SETTLE_STEPS
        return len(tasks) == TASKS and all(
            (task.init_indices, task.max_steps, task.settle_steps) == rules for task in tasks
        )


_VLA_JEPA_OPTIONS = {
    "cameras": ["agentview:image,wrist:image2"],
    "chunk": ["7"],
    "mirror": ["true"],
    "image_size": ["224x224", "256x256"],  # The model sees 224 either way.
}
_STUDIES = (
    _Study(
        "OpenVLA paper",
        published.per_suite(published.OPENVLA),
        {"center_crop": ["true"], "unnorm_key": [""]},
        episodes=50,
        max_steps=(220, 280, 300, 520),
        rates=(0.847, 0.884, 0.792, 0.537),
    ),
    _Study(
        "VLA-JEPA paper",
        published.VLA_JEPA,
        _VLA_JEPA_OPTIONS,
        episodes=50,
        max_steps=(250, 280, 300, 520),
        rates=(0.962, 0.996, 0.972, 0.958),
    ),
    _Study(
        "LeRobot's VLA-JEPA page",
        published.VLA_JEPA,
        _VLA_JEPA_OPTIONS,
        episodes=10,
        max_steps=(280, 280, 300, 520),
        rates=(0.95, 1.0, 0.98, 0.93),
    ),
)


def published_rate(
    manifest: Manifest, policy: str, suite: str, condition: str = TRUE_TEXT
) -> Published | None:
    """None unless the checkpoint, its options, the starts and the limits are the published ones.

    Seeds may differ: they only draw other samples of the same thing.
    """
    plain = condition == TRUE_TEXT and manifest.protocol.latency is None
    if not plain or manifest.plan is None or manifest.stopped_early or suite not in SUITES:
        return None
    identity, index = manifest.policy_description(policy).identity, SUITES.index(suite)
    tasks = [task for task in manifest.plan.tasks if task.suite == suite]
    for study in _STUDIES:
        if study.used(identity) and study.ran(tasks, index):
            return Published(study.rates[index], study.source)
    return None
