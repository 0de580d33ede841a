"""A vla-eval model server, driven as that harness's LIBERO benchmark drives it."""

import contextlib
import time
from dataclasses import dataclass

import numpy as np

from orch.bridges.handshake import FIRST_GREETING_TIMEOUT_S, bridge_identity, require_same_server
from orch.bridges.link import Link, Message, actions_in
from orch.bridges.vla_eval_needs import Needs
from orch_common import limits, panda
from orch_common.errors import BadInputError, FaultError, UnavailableError
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import policy_pb2
from orch_common.values import to_json

HELLO = {"harness_version": "orch", "protocol_version": 1}


@dataclass(frozen=True)
class Options:
    # The server hands out its chunk one action at a time and ignores the frames in between.
    # Giving that chunk's length here saves drawing them.
    chunk: int = 1
    check_conventions: bool = True
    checkpoint: str = ""  # only recorded: the protocol does not say what the server loaded
    timeout_s: float = 600.0

    def __post_init__(self) -> None:
        if not 0 < self.chunk <= limits.MAX_CHUNK_ACTIONS or self.timeout_s <= 0:
            raise BadInputError(
                f"chunk must be 1 to {limits.MAX_CHUNK_ACTIONS}, and timeout_s above 0."
            )


class _Session:
    """Numbers the messages of one connection."""

    def __init__(self, address: str, timeout_s: float) -> None:
        self._address = address
        self._link = Link(address, timeout_s, binary_keys=False)
        self._sent = 0

    def tell(self, kind: str, payload: Message) -> None:
        self._sent += 1
        envelope = {"type": kind, "payload": payload, "seq": self._sent, "timestamp": time.time()}
        self._link.send(envelope)

    def ask(self, kind: str, payload: Message, timeout_s: float | None = None) -> Message:
        self.tell(kind, payload)
        reply = self._link.receive(timeout_s)
        answer = reply.get("payload")
        if not isinstance(answer, dict):
            raise FaultError(f"{self._address} does not speak vla-eval's protocol.")
        # Checked first, since a failed episode_start is reported only now, under its own number.
        if reply.get("type") == "error":
            raise FaultError(f"{self._address} failed: {answer.get('error')}")
        if reply.get("seq") != self._sent:
            raise UnavailableError(
                f"{self._address} answered message {reply.get('seq')} instead of {self._sent}."
            )
        return answer

    def close(self) -> None:
        self._link.close()


class VlaEval(Policy):
    def __init__(self, address: str, options: Options) -> None:
        self._address, self._options = address, options
        patience_s = min(options.timeout_s, FIRST_GREETING_TIMEOUT_S)
        with contextlib.closing(_Session(address, options.timeout_s)) as session:
            self._greeting = session.ask("hello", HELLO, patience_s)
        self._needs = Needs.read(self._greeting, options.check_conventions)

    def describe(self) -> policy_pb2.PolicyDescription:
        details = {
            "server": str(self._greeting.get("model_server")),
            "asks_for": to_json(self._greeting.get("observation_params", {})),
            "chunk": str(self._options.chunk),
        }
        return policy_pb2.PolicyDescription(
            identity=bridge_identity("vla-eval", self._greeting, self._options.checkpoint, details),
            action=panda.ACTION,
            state=panda.STATE if self._needs.state else None,
            cameras=self._needs.cameras,
            control_hz=panda.CONTROL_HZ,
            deterministic=False,  # The protocol carries no seed.
        )

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        task = {
            "name": start.instruction,
            "suite": start.suite,
            "task_id": start.task_id,
            "episode_idx": start.init_index,
        }
        session = _Session(self._address, self._options.timeout_s)
        with contextlib.ExitStack() as on_error:
            on_error.callback(session.close)
            require_same_server(self._address, self._greeting, session.ask("hello", HELLO))
            session.tell("episode_start", {"task": task})
            on_error.pop_all()
        return _Episode(session, self._needs, start.instruction, self._options.chunk)


class _Episode(PolicyEpisode):
    def __init__(self, session: _Session, needs: Needs, instruction: str, chunk: int) -> None:
        self._session, self._needs = session, needs
        self._instruction, self._chunk = instruction, chunk

    def act(self, observation: Observation) -> Chunk:
        payload = self._needs.payload(observation, self._instruction)
        replies = [self._session.ask("observation", payload) for _ in range(self._chunk)]
        actions = np.concatenate([actions_in(reply) for reply in replies])
        # That harness fully opens or closes the gripper. A non-finite value stays, to be refused.
        gripper = actions[:, -1]
        actions[:, -1] = np.where(np.isfinite(gripper), np.where(gripper < 0, -1, 1), gripper)
        return Chunk(list(actions))

    def close(self) -> None:
        # Their server ends the episode itself when the connection closes.
        self._session.close()
