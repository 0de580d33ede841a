"""One physical episode, from the operator's set-up to the operator's verdict."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from orch_common.errors import BadInputError, UnavailableError
from orch_common.interfaces import SimEpisode
from orch_common.limits import MAX_MESSAGE_BYTES
from orch_common.records import Finished, Observation, Snapshot, Started, Transition
from orch_common.v1 import sim_pb2
from orch_common.values import Image, Value, Vector, as_vector
from orch_robot.arm import Arm
from orch_robot.clock import Clock
from orch_robot.config import RobotConfig
from orch_robot.console import Console
from orch_robot.link import Link
from orch_robot.recorder import Recorder

_VERDICTS = {"s": sim_pb2.VERDICT_SUCCESS, "f": sim_pb2.VERDICT_FAILURE, "v": sim_pb2.VERDICT_VOID}
_VERDICTS |= {"success": _VERDICTS["s"], "failure": _VERDICTS["f"], "void": _VERDICTS["v"]}
_OPERATOR_STOP = "the operator pressed the stop key"
_HOME_TIMEOUT_S = 30.0
_MAX_VIDEO_BYTES = MAX_MESSAGE_BYTES - (1 << 20)


@dataclass(frozen=True)
class Rig:
    config: RobotConfig
    arm: Arm
    console: Console
    recordings: Path


class Trial(SimEpisode):
    def __init__(self, rig: Rig, link: Link, reset: sim_pb2.Reset) -> None:
        self._config, self._arm, self._console, self._link = rig.config, rig.arm, rig.console, link
        self._cameras = [camera.name for camera in reset.cameras]
        self._over = threading.Event()
        self._finished = False
        self._late_actions = 0
        self._prepare(reset)
        stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S.%f")
        self._recorder = Recorder(
            rig.recordings / f"{stamp}_task{reset.task_id}_trial{reset.init_index}"
        )
        with ExitStack() as moving:
            self._guard(moving, self._pressed)
            self._console.say("Running. Enter ends the trial; any other key stops the arm.")
            self._clock = Clock(self._config.control_hz)
            self.started = Started(self._observe(with_images=True))
            self._moving = moving.pop_all()

    def step(self, actions: Sequence[Value], delay_s: float = 0.0) -> Sequence[Transition]:
        if delay_s:
            raise BadInputError("A real robot's time passes by itself; it takes no delay.")
        targets = [as_vector(action, len(self._arm.names), "action") for action in actions]
        age_s = time.monotonic() - self._observed_at
        late = {"dropped": True, "age_s": age_s} if age_s > self._config.max_action_age_s else None
        if late:
            self._count_late(len(targets), age_s)
        transitions: list[Transition] = []
        for number, target in enumerate(targets, 1):
            info = late or self._send(target)
            self._recorder.catch_up()
            missed = self._clock.wait() if not late or number == 1 else 0
            done = self._is_over()
            snapshot = self._observe(with_images=number == len(targets) and not done)
            transitions.append(Transition(snapshot, 0.0, done, info | {"missed_deadlines": missed}))
            if done:
                break
        return transitions

    def finish(self) -> Finished:
        self._arm.hold()
        self._moving.close()
        self._require_link()
        self._finished = True
        files = self._recorder.close()
        question = "Verdict? s(uccess), f(ailure) or v(oid), then a note if you like, then Enter."
        verdict, note = self._console.choose(question, _VERDICTS, self._link.ended)
        if self._arm.stopped:
            note = f"{note} (stopped: {self._arm.stopped})".strip()
        if self._late_actions:
            note = f"{note} (actions dropped as late: {self._late_actions})".strip()
        if sum(file.stat().st_size for file in files.values()) > _MAX_VIDEO_BYTES:
            note, files = f"{note} (video too large to send: {self._recorder.folder})".strip(), {}
        videos = {camera: file.read_bytes() for camera, file in files.items()}
        return Finished(self._last, verdict, note=note, videos=videos)

    def close(self) -> None:
        try:
            if not self._finished:
                self._stop("the episode was broken off")
        finally:
            self._moving.close()
            self._recorder.close()

    def _prepare(self, reset: sim_pb2.Reset) -> None:
        task, ended = self._config.tasks[reset.task_id], self._link.ended
        self._console.say(f"\nTask {reset.task_id}, trial {reset.init_index}: {task.instruction}")
        while True:
            if self._arm.stopped:
                question = f"Stopped, because {self._arm.stopped}. When it is safe, type resume."
                self._console.choose(question, {"resume": None}, ended)
                self._arm.release()
            self._console.ask("Stand clear, and press Enter to move the arm home.", ended)
            if self._go_home():
                break
        self._console.say(f"Set up the scene as for every trial {reset.init_index}. {task.setup}")
        self._console.ask("Stand clear, and press Enter to start.", ended)

    def _go_home(self) -> bool:
        with ExitStack() as moving:
            self._guard(moving, lambda keys: self._stop(_OPERATOR_STOP))
            self._console.say("Going home. Any key stops the arm.")
            clock = Clock(self._config.control_hz)
            for waypoint in self._arm.way_home():
                while self._approach(waypoint):
                    if time.monotonic() - clock.began > _HOME_TIMEOUT_S:
                        self._stop(f"the arm did not get home in {_HOME_TIMEOUT_S:g} s")
                    clock.wait()
        self._require_link()
        return not self._arm.stopped

    def _approach(self, waypoint: Vector) -> bool:
        """Whether there is further to go."""
        self._arm.read()
        sent = self._arm.move(waypoint)
        return sent is not None and not np.array_equal(sent, waypoint)

    def _guard(self, moving: ExitStack, pressed: Callable[[bytes], None]) -> None:
        moving.enter_context(self._link.watched(self._stop))
        moving.enter_context(self._console.watching_keys(pressed))

    def _pressed(self, keys: bytes) -> None:
        if keys and not keys.strip(b"\r\n"):
            self._over.set()
            self._arm.hold()
        else:
            self._stop(_OPERATOR_STOP)

    def _stop(self, reason: str) -> None:
        was_running = not self._arm.stopped
        self._arm.stop(reason)
        if was_running:
            self._console.say(f"STOPPED: {reason}.")

    def _count_late(self, actions: int, age_s: float) -> None:
        """Otherwise the operator would see a policy that fails, not one that is never obeyed."""
        if not self._late_actions:
            self._console.say(
                f"LATE: the policy took {age_s:.2f} s and max_action_age_s is "
                f"{self._config.max_action_age_s:g}, so its actions were dropped."
            )
        self._late_actions += actions

    def _is_over(self) -> bool:
        self._require_link()
        return bool(self._arm.stopped) or self._over.is_set()

    def _require_link(self) -> None:
        """Any other stop gets the operator's verdict, but a lost link is not the policy's doing."""
        if self._link.lost:
            raise UnavailableError(f"The robot stopped, because {self._link.lost}.")

    def _send(self, target: Vector) -> dict[str, Any]:
        sent_at = time.monotonic() - self._clock.began
        sent = None if self._over.is_set() else self._arm.move(target)
        if sent is None:
            return {"dropped": True}
        info: dict[str, Any] = {"sent_at": sent_at}
        if clamped := [self._arm.names[index] for index in np.flatnonzero(sent != target)]:
            info |= {"clamped": clamped, "sent": sent}
        return info

    def _observe(self, with_images: bool) -> Snapshot:
        reading = self._arm.read()
        self._observed_at = time.monotonic()
        time_s = self._observed_at - self._clock.began
        self._recorder.add(reading.images, time_s)
        position = np.array(reading.position, np.float64)
        self._last = Snapshot(Observation(position), time_s)
        images = {name: Image.of(reading.images[name]) for name in self._cameras if with_images}
        return Snapshot(Observation(position, images), time_s)
