"""The checks of a Policy server."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property

import numpy as np

from orch.check import general
from orch.check.findings import Checks, NotCheckedError, ViolationError, patiently, require
from orch.check.samples import Sample
from orch.check.streams import RawStreams
from orch_common import limits, values, wire
from orch_common.clients import RemotePolicy
from orch_common.errors import BadInputError, FaultError, SwappedError
from orch_common.interfaces import PolicyEpisode
from orch_common.records import Observation
from orch_common.v1 import common_pb2
from orch_common.v1.policy_pb2 import ActRequest, ActResponse
from orch_common.values import Value

# The chunks of one episode.
Answers = list[Sequence[Value]]

_ROUNDING = 1e-6
_LEAST_DRAIN_S = 0.5


class PolicyChecks:
    """`first` and `second` are two different episodes."""

    def __init__(self, policy: RemotePolicy, first: Sample, second: Sample) -> None:
        self._policy, self._first, self._second = policy, first, second
        self._described = policy.describe()
        opening = ActRequest(start=first.start)
        self._raw = RawStreams(policy.connection, "orch.v1.Policy/Act", ActResponse, opening)
        self._alone_s = 0.0

    def checks(self) -> Checks:
        return {
            "description": self._description,
            "shapes": self._shapes,
            "ranges": self._ranges,
            "seeding": self._seeding,
            "isolation": self._isolation,
            "concurrency": self._concurrency,
            "encodings": self._encodings,
            "order of messages": self._order,
            "bad messages": self._bad_messages,
            "cancellation": self._cancellation,
        }

    @cached_property
    def _alone(self) -> Answers:
        began = time.monotonic()
        answers = self._play(self._first)
        self._alone_s = time.monotonic() - began
        return answers

    @cached_property
    def _repeats(self) -> bool:
        return _same(self._alone, self._play(self._first))

    def _open(self, sample: Sample) -> "closing[PolicyEpisode]":
        timeout_s = self._policy.connection.timeout_s
        try:
            return closing(patiently(lambda: self._policy.start(sample.start), timeout_s))
        except SwappedError as error:
            raise ViolationError(f"Answer a start with the described identity. {error}") from None

    def _play(self, sample: Sample) -> Answers:
        try:
            with self._open(sample) as episode:
                return [episode.act(each).actions for each in sample.observations]
        except (BadInputError, FaultError) as error:
            raise ViolationError(
                f"Answer each observation with a chunk of actions. {error} (If the policy needs a "
                "certain simulator's observations, name it with --sim and --suite.)"
            ) from None

    def _description(self) -> None:
        described = self._described
        general.check_conventions(described.action, described.cameras, described.control_hz)

    def _vectors(self) -> list[values.Vector]:
        if not (size := len(self._first.start.action.names)):
            raise NotCheckedError("The actions are not vectors.")
        actions = [action for chunk in self._alone for action in chunk]
        try:
            return [values.as_vector(action, size, "action") for action in actions]
        except BadInputError as error:
            raise ViolationError(f"Return actions that match action.names. {error}") from None

    def _shapes(self) -> None:
        if self._alone and self._first.start.action.names:
            self._vectors()

    def _ranges(self) -> None:
        spec = self._described.action
        if not spec.low:
            raise NotCheckedError("The description gives no range.")
        for action in self._vectors():
            for name, low, high, x in zip(spec.names, spec.low, spec.high, action, strict=False):
                require(
                    low - _ROUNDING <= x <= high + _ROUNDING,
                    f"Clip the actions or widen their range: {name!r} was {x:g}, outside "
                    f"{low:g} to {high:g}.",
                )

    def _seeding(self) -> None:
        if not (self._described.deterministic or self._repeats):
            raise NotCheckedError("Its actions vary, and it does not claim to be deterministic.")
        require(
            self._repeats,
            "The same episode gave other actions the second time. Draw random numbers only from "
            "the start's seed, and keep no state between streams.",
        )

    def _require_repeats(self) -> None:
        if not self._repeats:
            raise NotCheckedError("This shows only in a policy whose episodes repeat.")

    def _isolation(self) -> None:
        self._require_repeats()
        fix = "Keep each episode's state (action queue, history, generator) with its stream:"
        self._play(replace(self._second, observations=self._second.observations[:1]))
        require(
            _same(self._alone, self._play(self._first)),
            f"{fix} an episode's actions changed after another episode had run.",
        )
        if self._described.max_episodes != 1:
            require(
                _same(self._alone, self._interleaved()),
                f"{fix} an episode's actions changed while another was open.",
            )

    def _interleaved(self) -> Answers:
        answers: Answers = []
        with self._open(self._first) as first, self._open(self._second) as second:
            for observation in self._first.observations:
                answers.append(first.act(observation).actions)
                second.act(self._second.observations[0])
        return answers

    def _concurrency(self) -> None:
        if self._described.max_episodes == 1:
            raise NotCheckedError("It takes one episode at a time.")
        samples = [self._first, self._second] * (1 if self._described.max_episodes else 2)
        with ThreadPoolExecutor(len(samples)) as pool:
            together = list(pool.map(self._play, samples))
        # A batch may round differently, so only an answer that is another's exactly is wrong.
        alone = [self._alone, self._play(self._second)]
        for index, answers in enumerate(together):
            owns, others = alone[index % 2], alone[1 - index % 2]
            for got, own, other in zip(answers, owns, others, strict=False):
                require(
                    not self._repeats or _same([got], [own]) or not _same([got], [other]),
                    "Return a batch's answers in the order of its inputs: one stream got "
                    "another's actions.",
                )

    def _encodings(self) -> None:
        others = [_other_encoding(each) for each in self._first.observations]
        fix = "Accept zstd images, and a state that is a JSON list, like raw images and tensors."
        plain = self._alone
        try:
            answers = self._play(replace(self._first, observations=others))
        except ViolationError as error:
            raise ViolationError(f"{fix} {error}") from None
        require(not self._repeats or _same(plain, answers), f"{fix} They gave other actions.")

    def _order(self) -> None:
        self._raw.require_refused_first("an observation before the start", self._observation())
        self._raw.require_refused_first("an empty request", ActRequest())
        self._raw.require_refused_later("a second start", self._raw.opening)

    def _observation(self, name: str = "", value: common_pb2.Value | None = None) -> ActRequest:
        """A valid one, but for `name`, which is given another value or none."""
        observation = wire.encode_observation(self._first.observations[0])
        if value is not None:
            observation.values[name].CopyFrom(value)
        elif name:
            del observation.values[name]
        return ActRequest(observation=observation)

    def _bad_messages(self) -> None:
        short = common_pb2.Tensor(type=common_pb2.DATA_TYPE_FLOAT64, shape=[1 << 30], data=b"\0")
        state = common_pb2.Value(tensor=short)
        bad = {"a tensor with too few bytes": self._observation("state", state)}
        for camera in self._described.cameras[:1]:
            bad["an observation that lacks a camera"] = self._observation(camera.name)
            for what, image in _bad_images(self._first.observations[0].images[camera.name]).items():
                bad[what] = self._observation(camera.name, values.encode(image))
        for what, request in bad.items():
            self._raw.require_refused_later(what, request)
        self._raw.require_size_limit()

    def _cancellation(self) -> None:
        before = self._alone
        self._raw.abandon_episodes([self._observation()], self._described.max_episodes)
        if self._described.batch_size > 1:
            # A batch that still held an abandoned observation could round differently.
            time.sleep(max(2 * self._alone_s, _LEAST_DRAIN_S))
        after = self._play(self._first)
        require(
            not self._repeats or _same(before, after),
            "Drop an episode's state when its stream is cancelled: it changed the next episode.",
        )


def _other_encoding(observation: Observation) -> Observation:
    images = {camera: image.compress() for camera, image in observation.images.items()}
    state = observation.state
    is_doubles = isinstance(state, np.ndarray) and state.dtype == np.float64 and state.ndim == 1
    return Observation(state.tolist() if is_doubles else state, images, observation.scene)


def _bad_images(good: values.Image) -> dict[str, values.Image]:
    raw = values.Image.of(good.pixels())
    doubled, side = replace(raw, data=raw.data * 2), limits.MAX_IMAGE_SIDE + 1
    return {
        "an image with too few bytes": replace(raw, data=raw.data[:-1]),
        "an image that decompresses to more than its size": doubled.compress(),
        "an image with a side of over 4096": values.Image(1, side, bytes(3 * side)),
    }


def _same(left: Answers, right: Answers) -> bool:
    return values.to_json(left) == values.to_json(right)
