from dataclasses import replace

import pytest

from orch.analyse.published import Published, published_rate
from orch.plan.episodes import Plan, PlannedTask, Protocol
from orch.store.manifest import Manifest
from orch_common import published

OPENVLA = {"checkpoint": published.per_suite(published.OPENVLA), "details": {"center_crop": "true"}}
VLA_JEPA = {
    "checkpoint": published.VLA_JEPA,
    "details": {
        "cameras": "agentview:image,wrist:image2",
        "chunk": "7",
        "mirror": "true",
        "image_size": "224x224",
    },
}
TASK = PlannedTask("libero_spatial", 0, "", "", 220, 10, first_episode=0, episodes=50)


def figure(identity=OPENVLA, tasks=10, condition="text", latency=None, **changes):
    planned = tuple(replace(TASK, task_id=number, **changes) for number in range(tasks))
    manifest = Manifest(
        plan=Plan(("p",), planned),
        protocol=Protocol(latency=latency),
        policies={"p": {"identity": identity}},
    )
    return published_rate(manifest, "p", planned[0].suite, condition)


def test_the_published_checkpoint_and_protocol_give_the_papers_figure():
    assert figure() == Published(0.847, "OpenVLA paper")
    assert figure(suite="libero_10", max_steps=520).rate == 0.537


@pytest.mark.parametrize(
    "change",
    [
        {"identity": OPENVLA | {"checkpoint": "0123456789abcdef"}},
        {"identity": OPENVLA | {"details": {"center_crop": "false"}}},
        {"identity": {}},
        {"tasks": 9},
        {"episodes": 49},
        {"first_episode": 1},
        {"max_steps": 250},
        {"suite": "libero_90"},
        {"condition": "noise"},
        {"latency": 0.1},
    ],
    ids=str,
)
def test_any_other_run_gets_no_figure(change):
    assert figure(**change) is None


def test_each_of_vla_jepas_figures_belongs_to_its_own_protocol():
    assert figure(VLA_JEPA, max_steps=250).rate == 0.962
    assert figure(VLA_JEPA, max_steps=280, episodes=10).rate == 0.95
    assert figure(VLA_JEPA) is None
