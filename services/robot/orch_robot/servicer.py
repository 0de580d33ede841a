"""The Sim service of a robot: one episode at a time."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from orch_common.errors import BadInputError, UnavailableError, unknown_name
from orch_common.identity import service_identity
from orch_common.interfaces import Sim, SimEpisode
from orch_common.servicers import Servicer, SimServicer, SimSession
from orch_common.v1 import common_pb2, sim_pb2
from orch_robot.arm import Arm
from orch_robot.config import RobotConfig
from orch_robot.console import Console
from orch_robot.driver import Driver
from orch_robot.link import Link
from orch_robot.trial import Rig, Trial

# Long enough for the episode before to wind down, and no longer: the robot has no queue.
_TURN_TIMEOUT_S = 5.0


class RobotServicer(Servicer):
    service = SimServicer.service

    def __init__(
        self, config: RobotConfig, driver: Driver, console: Console, recordings: Path
    ) -> None:
        self._rig = Rig(config, Arm(driver, config.limits), console, recordings)
        self._description = _describe(config, self._rig.arm)
        self._turn = threading.Lock()

    def describe(self, request: common_pb2.DescribeRequest) -> sim_pb2.SimDescription:
        return self._description

    def episode(
        self, requests: Iterator[sim_pb2.EpisodeRequest]
    ) -> Iterator[sim_pb2.EpisodeResponse]:
        if not self._turn.acquire(timeout=_TURN_TIMEOUT_S):
            raise UnavailableError("The robot is busy with another episode.")
        try:
            link = Link(requests, self._rig.config.heartbeat_s)
            robot = _Robot(self._rig, link, self._description)
            with closing(SimSession(robot, self._description.identity)) as session:
                yield from session.answer_all(link)
        finally:
            self._turn.release()

    def render(self, request: sim_pb2.RenderRequest) -> Iterator[sim_pb2.RenderResponse]:
        raise BadInputError("A real episode cannot be redrawn. Its video is in the run folder.")

    def close(self) -> None:
        self._rig.console.close()
        self._rig.arm.close()


class _Robot(Sim):
    def __init__(self, rig: Rig, link: Link, description: sim_pb2.SimDescription) -> None:
        self._rig, self._link, self._description = rig, link, description

    def describe(self) -> sim_pb2.SimDescription:
        return self._description

    def reset(self, reset: sim_pb2.Reset) -> SimEpisode:
        config = self._rig.config
        if reset.suite != config.suite:
            raise unknown_name("suite", reset.suite, [config.suite])
        if reset.task_id >= len(config.tasks):
            raise BadInputError(f"{config.suite} has no task {reset.task_id}.")
        cameras = {camera.name: camera for camera in self._description.cameras}
        for camera in reset.cameras:
            if camera.name not in cameras:
                raise unknown_name("camera", camera.name, cameras)
            if (camera.height or camera.width) and camera != cameras[camera.name]:
                raise BadInputError(f"The camera {camera.name!r} has only its described size.")
        return Trial(self._rig, self._link, reset)


def _describe(config: RobotConfig, arm: Arm) -> sim_pb2.SimDescription:
    # A port's name may change between two sittings of one run; how the arm may move may not.
    rules = config.model_dump_json(include={"limits", "action", "control_hz", "max_action_age_s"})
    robot = (config.lerobot or {}).get("type") or (config.driver or {}).get("object")
    details = {"robot": str(robot), "rules": hashlib.sha256(rules.encode()).hexdigest()[:16]}
    tasks = [
        sim_pb2.Task(name=each.instruction, instruction=each.instruction) for each in config.tasks
    ]
    return sim_pb2.SimDescription(
        identity=service_identity("robot", __file__, details=details),
        suites=[
            sim_pb2.Suite(
                name=config.suite, tasks=tasks, max_steps=config.max_steps, episodes=config.episodes
            )
        ],
        action=common_pb2.ActionSpec(
            kind=f"ACTION_KIND_{config.action.upper()}", names=arm.names, low=arm.low, high=arm.high
        ),
        state=common_pb2.StateSpec(names=arm.names),
        cameras=[
            common_pb2.Camera(name=name, height=pixels.shape[0], width=pixels.shape[1])
            for name, pixels in arm.read().images.items()
        ],
        control_hz=config.control_hz,
        physical=True,
        workers=1,
        max_episodes=1,
        heartbeat_s=config.heartbeat_s,
    )
