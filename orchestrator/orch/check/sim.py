"""The checks of a Sim server."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orch.check import general, samples, snapshots
from orch.check.findings import Checks, NotCheckedError, ViolationError, patiently, require
from orch.check.streams import RawStreams
from orch_common import limits, values
from orch_common.clients import RemoteSim
from orch_common.errors import SwappedError
from orch_common.interfaces import SimEpisode
from orch_common.records import Finished, Started, Transition
from orch_common.v1 import common_pb2, sim_pb2
from orch_common.v1.sim_pb2 import EpisodeRequest, EpisodeResponse, Reset
from orch_common.values import Value


@dataclass(frozen=True)
class _Played:
    started: Started
    transitions: Sequence[Transition]
    finished: Finished

    def trace(self) -> str:
        """What must be equal whenever the episode is the same."""
        seen = [self.started.snapshot, *(each.snapshot for each in self.transitions)]
        return values.to_json([self.started.start_hash, *map(snapshots.trace, seen)])


class SimChecks:
    def __init__(self, sim: RemoteSim, suite: str | None, move_robot: bool) -> None:
        self._sim, self._suite_name, self._move_robot = sim, suite, move_robot
        self._described = sim.describe()

    def checks(self) -> Checks:
        episodes = {
            "shapes": self._shapes,
            "cameras": self._cameras,
            "seeding": self._seeding,
            "chunks": self._chunks,
            "isolation": self._isolation,
            "order of messages": self._order,
            "bad messages": self._bad_messages,
            "cancellation": self._cancellation,
        }
        if self._described.physical:
            allowed = {"shapes": self._shapes, "cameras": self._cameras} if self._move_robot else {}
            skip = _spare_robot if self._move_robot else _leave_robot_alone
            episodes = dict.fromkeys(episodes, skip) | allowed
            episodes["order of messages"] = self._harmless_order
        return {"description": self._description, **episodes}

    def _description(self) -> None:
        described = self._described
        general.check_conventions(described.action, described.cameras, described.control_hz)
        names = [suite.name for suite in described.suites]
        require(
            names and len(set(names) - {""}) == len(names),
            f"List at least one suite, each with a name of its own. They are {names}.",
        )
        for suite in described.suites:
            require(suite.tasks, f"Give the suite {suite.name!r} a task.")

    @cached_property
    def _suite(self) -> sim_pb2.Suite:
        suite = samples.find_suite(self._described, self._suite_name)
        if not suite.tasks:
            raise NotCheckedError("The suite has no task.")
        return suite

    def _reset(self, index: int = 0, cameras: Sequence[common_pb2.Camera] = ()) -> Reset:
        return samples.nth_reset(self._suite, index, cameras)

    def _open(self, reset: Reset) -> "closing[SimEpisode]":
        try:
            timeout_s = self._sim.connection.timeout_s
            return closing(patiently(lambda: self._sim.reset(reset), timeout_s))
        except SwappedError as error:
            raise ViolationError(f"Answer a reset with the described identity. {error}") from None

    def _actions(self, started: Started, seed: int = 0) -> list[Value]:
        if self._described.physical:
            return [snapshots.holding_action(self._described, started.snapshot)] * samples.STEPS
        return samples.gentle_actions(self._described.action, samples.STEPS, seed)

    def _play(self, reset: Reset, seed: int = 0) -> _Played:
        with self._open(reset) as episode:
            transitions = episode.step(self._actions(episode.started, seed))
            return _Played(episode.started, transitions, episode.finish())

    def _play_singly(self, other: SimEpisode | None = None) -> _Played:
        """One action at a time, with one of `other` before each."""
        transitions: list[Transition] = []
        with self._open(self._reset()) as episode:
            for action in self._actions(episode.started):
                if other is not None and other.step(self._actions(other.started, 1)[:1])[-1].done:
                    other = None
                transitions += episode.step([action])
                if transitions[-1].done:
                    break
            return _Played(episode.started, transitions, episode.finish())

    @cached_property
    def _alone(self) -> _Played:
        return self._play(self._reset())

    @cached_property
    def _repeats(self) -> bool:
        return self._alone.trace() == self._play(self._reset()).trace()

    def _shapes(self) -> None:
        played = self._alone
        seen = [played.started.snapshot, *(each.snapshot for each in played.transitions)]
        for snapshot in [*seen, played.finished.snapshot]:
            snapshots.check(snapshot, self._described, played.started, cameras=())
        times = [snapshot.time for snapshot in seen]
        require(times == sorted(times), f"Count time forwards from the start. It ran {times}.")
        require(
            np.isfinite([each.reward for each in played.transitions]).all(), "Give finite rewards."
        )
        require(
            not any(each.done for each in played.transitions[:-1]),
            "Apply no more of a chunk once an action has ended the episode.",
        )

    def _cameras(self) -> None:
        if not (cameras := self._described.cameras[:1]):
            raise NotCheckedError("It has no camera.")
        reset = self._reset(cameras=[common_pb2.Camera(name=cameras[0].name)])
        reset.compression = common_pb2.COMPRESSION_ZSTD
        played = self._play(reset)
        *earlier, last = played.transitions
        snapshots.check(played.started.snapshot, self._described, played.started, cameras)
        for transition in earlier:
            snapshots.check(transition.snapshot, self._described, played.started, ())
        if not last.done:
            snapshots.check(last.snapshot, self._described, played.started, cameras)

    def _require_deterministic(self) -> None:
        if not self._described.deterministic:
            raise NotCheckedError("It does not claim to be deterministic.")

    def _require_repeats(self) -> None:
        self._require_deterministic()
        if not self._repeats:
            raise NotCheckedError("This shows only in a simulator whose episodes repeat.")

    def _seeding(self) -> None:
        self._require_deterministic()
        require(
            self._repeats,
            "The same reset and actions gave another episode the second time. Draw random numbers "
            "only from the reset's fields, and clear all state, the controller's included.",
        )

    def _chunks(self) -> None:
        self._require_repeats()
        require(
            self._alone.trace() == self._play_singly().trace(),
            "Apply a chunk's actions in order, one step each: sent singly they had another effect.",
        )

    def _isolation(self) -> None:
        self._require_repeats()
        fix = "Give each stream a world of its own:"
        self._play(self._reset(1), seed=1)
        require(
            self._alone.trace() == self._play(self._reset()).trace(),
            f"{fix} an episode changed after another had run.",
        )
        if self._described.max_episodes != 1:
            singly = self._play_singly().trace()
            with self._open(self._reset(1)) as other:
                beside = self._play_singly(other).trace()
            require(singly == beside, f"{fix} an episode changed while another was open.")

    @cached_property
    def _raw(self) -> RawStreams:
        opening = EpisodeRequest(reset=self._reset())
        return RawStreams(self._sim.connection, "orch.v1.Sim/Episode", EpisodeResponse, opening)

    @cached_property
    def _action(self) -> Value:
        return self._actions(self._alone.started)[0]

    def _harmless_order(self) -> None:
        """These move nothing, even on a server that wrongly accepts them."""
        finish = EpisodeRequest(finish=sim_pb2.Finish())
        self._raw.require_refused_first("a finish before the reset", finish)
        self._raw.require_refused_first("an empty request", EpisodeRequest())

    def _order(self) -> None:
        self._harmless_order()
        self._raw.require_refused_first("a step before the reset", _step([self._action]))
        self._raw.require_refused_later("a second reset", self._raw.opening)

    def _bad_messages(self) -> None:
        for what, reset in self._bad_resets().items():
            self._raw.require_refused_first(what, EpisodeRequest(reset=reset))
        chunks = {
            "an empty chunk": [],
            "a chunk of over 1024 actions": [self._action] * (limits.MAX_CHUNK_ACTIONS + 1),
        }
        if self._described.action.names:
            chunks["an action of the wrong size"] = [np.append(self._action, 0.0)]
            chunks["an action that is not finite"] = [self._action * np.nan]
        for what, actions in chunks.items():
            self._raw.require_refused_later(what, _step(actions))
        self._raw.require_size_limit()

    def _bad_resets(self) -> dict[str, Reset]:
        name, side = self._suite.name, limits.MAX_IMAGE_SIDE + 1
        resets = {
            "a suite that is not described": Reset(suite=f"./{name}"),
            "a task past the suite's last": Reset(suite=name, task_id=len(self._suite.tasks)),
            "a camera that is not described": self._reset(0, [common_pb2.Camera(name="no such")]),
        }
        if starts := self._suite.tasks[0].initial_states:
            resets["a start past the task's last"] = Reset(suite=name, init_index=starts)
        for camera in self._described.cameras[:1]:
            huge = common_pb2.Camera(name=camera.name, height=1, width=side)
            resets["a camera with a side of over 4096"] = self._reset(0, [huge])
        return resets

    def _cancellation(self) -> None:
        self._raw.abandon_episodes([_step([self._action])], self._described.max_episodes)
        after = self._play(self._reset()).trace()
        require(
            not (self._described.deterministic and self._repeats) or after == self._alone.trace(),
            "Drop an episode's state when its stream is cancelled: it changed the next episode.",
        )


def _step(actions: Sequence[Value]) -> EpisodeRequest:
    return EpisodeRequest(step=sim_pb2.Step(actions=map(values.encode, actions)))


def _leave_robot_alone() -> None:
    raise NotCheckedError("This would move a real robot. --move-robot allows it.")


def _spare_robot() -> None:
    raise NotCheckedError("This is never tried on a real robot.")
