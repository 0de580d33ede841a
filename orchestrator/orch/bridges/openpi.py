"""openpi's policy server, driven as its own LIBERO client drives it."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from orch.bridges.handshake import FIRST_GREETING_TIMEOUT_S, bridge_identity, require_same_server
from orch.bridges.link import Link, actions_in
from orch_common import frames, limits, panda
from orch_common.errors import BadInputError, FaultError, UnavailableError
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import common_pb2, policy_pb2
from orch_common.values import Pixels, as_vector


@dataclass(frozen=True)
class Options:
    chunk: int = 5  # actions executed of each prediction
    image_size: int = 224
    checkpoint: str = ""  # only recorded: the protocol does not say what the server loaded
    api_key: str = field(default="", repr=False)
    timeout_s: float = 600.0

    def __post_init__(self) -> None:
        if min(self.chunk, self.timeout_s, self.image_size) <= 0:
            raise BadInputError("chunk, image_size and timeout_s must be above 0.")
        if self.image_size > limits.MAX_IMAGE_SIDE:
            raise BadInputError(f"image_size must be at most {limits.MAX_IMAGE_SIDE}.")


class OpenPi(Policy):
    def __init__(self, address: str, options: Options) -> None:
        self._address, self._options = address, options
        with closing(self._open()) as link:
            try:
                self._greeting = link.receive(min(options.timeout_s, FIRST_GREETING_TIMEOUT_S))
            except UnavailableError as error:
                raise UnavailableError(f"{error} Is it an openpi server?") from error

    def describe(self) -> policy_pb2.PolicyDescription:
        details = {"chunk": str(self._options.chunk), "image_size": str(self._options.image_size)}
        return policy_pb2.PolicyDescription(
            identity=bridge_identity("openpi", self._greeting, self._options.checkpoint, details),
            action=panda.ACTION,
            state=panda.STATE,
            cameras=[panda.AGENTVIEW, panda.WRIST],
            control_hz=panda.CONTROL_HZ,
            deterministic=False,  # Its one random key advances on every call from any client.
        )

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        with ExitStack() as on_error:
            link = on_error.enter_context(closing(self._open()))
            require_same_server(self._address, self._greeting, link.receive())
            on_error.pop_all()
        return _Episode(link, start.instruction, self._options)

    def _open(self) -> Link:
        key = self._options.api_key
        headers = {"Authorization": f"Api-Key {key}"} if key else None
        return Link(self._address, self._options.timeout_s, binary_keys=True, headers=headers)


class _Episode(PolicyEpisode):
    def __init__(self, link: Link, instruction: str, options: Options) -> None:
        self._link, self._instruction, self._options = link, instruction, options

    def act(self, observation: Observation) -> Chunk:
        request = {
            "observation/image": self._frame(observation, panda.AGENTVIEW),
            "observation/wrist_image": self._frame(observation, panda.WRIST),
            "observation/state": as_vector(observation.state, len(panda.STATE.names), "state"),
            "prompt": self._instruction,
        }
        self._link.send(request)
        actions, chunk = actions_in(self._link.receive()), self._options.chunk
        if len(actions) < chunk:
            raise FaultError(f"The server predicts {len(actions)} actions, but chunk is {chunk}.")
        return Chunk(list(actions[:chunk]))

    def close(self) -> None:
        self._link.close()

    def _frame(self, observation: Observation, camera: common_pb2.Camera) -> Pixels:
        image, side = (
            Image.fromarray(frames.mirrored(observation, camera)),
            self._options.image_size,
        )
        return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR))
