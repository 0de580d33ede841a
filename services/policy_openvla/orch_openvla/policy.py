"""OpenVLA as a Policy."""

from collections.abc import Callable
from contextlib import ExitStack

from orch_common import frames, panda
from orch_common.batching import Batcher
from orch_common.devices import choose_batch_size, device_details
from orch_common.errors import FaultError
from orch_common.identity import service_identity
from orch_common.interfaces import Policy, PolicyEpisode
from orch_common.records import Chunk, Observation
from orch_common.v1 import policy_pb2
from orch_openvla.actions import ActionBins, Statistics, with_libero_gripper
from orch_openvla.catalogue import Catalogue
from orch_openvla.frames import Frame, prepare_frame
from orch_openvla.model import Query
from orch_openvla.options import Options
from orch_openvla.slot import Slot


class OpenVLAPolicy(Policy):
    def __init__(self, options: Options) -> None:
        self._options = options
        self._catalogue = Catalogue(options)
        self._slot = Slot(options, self._catalogue.stored_bytes())
        size = choose_batch_size(self._slot.device, options.batch_size)
        self._batcher = Batcher(self._slot.tokens, size)
        self._description = self._describe()
        if self._catalogue.expected or not self._catalogue.switches:
            self._slot.acquire(self._catalogue.download())
            self._slot.release()

    def describe(self) -> policy_pb2.PolicyDescription:
        return self._description

    def start(self, start: policy_pb2.Start) -> PolicyEpisode:
        statistics = self._catalogue.statistics(start.suite)
        with ExitStack() as held:
            prompter = self._slot.acquire(self._catalogue.checkpoint(start.suite))
            held.callback(self._slot.release)
            prompt = prompter.tokens(start.instruction)
            self._batcher.join()
            held.callback(self._batcher.leave)
            return _Episode(lambda frame: self._ask(frame, prompt), statistics, held.pop_all())

    def close(self) -> None:
        self._batcher.close()

    def _ask(self, mirrored: Frame, prompt: tuple[int, ...]) -> list[int]:
        frame = prepare_frame(mirrored, center_crop=self._options.center_crop)
        tokens = self._batcher.submit(Query(frame, prompt))
        if tokens is None:
            raise FaultError(f"OpenVLA's logits are not finite in {self._slot.dtype}.")
        return tokens

    def _describe(self) -> policy_pb2.PolicyDescription:
        details = device_details(self._slot.device) | {
            "dtype": self._slot.dtype,
            "center_crop": str(self._options.center_crop).lower(),
            "unnorm_key": self._options.unnorm_key,
        }
        return policy_pb2.PolicyDescription(
            identity=service_identity("openvla", __file__, self._catalogue.identity(), details),
            action=panda.ACTION,
            cameras=[panda.AGENTVIEW],
            control_hz=panda.CONTROL_HZ,
            deterministic=True,
            suites=self._catalogue.suites,
            batch_size=self._batcher.size,
            one_suite_at_a_time=self._catalogue.switches,
        )


class _Episode(PolicyEpisode):
    def __init__(
        self, ask: Callable[[Frame], list[int]], statistics: Statistics, held: ExitStack
    ) -> None:
        self._ask, self._statistics, self._held = ask, statistics, held
        self._bins = ActionBins()
        self._out_of_range = 0

    def act(self, observation: Observation) -> Chunk:
        tokens = self._ask(frames.mirrored(observation, panda.AGENTVIEW))
        self._out_of_range += self._bins.count_outside(tokens)
        action = with_libero_gripper(self._statistics.unnormalise(self._bins.values(tokens)))
        return Chunk([action], {"tokens": tokens, "out_of_range_tokens": self._out_of_range})

    def close(self) -> None:
        self._held.close()
