"""A loaded LeRobot policy as a function from a batch of queries to action chunks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from lerobot.processor import policy_output_to_transition, transition_to_policy_action
from numpy.typing import NDArray

from orch_common.errors import BadInputError
from orch_common.values import Pixels, Vector
from orch_vlajepa.loading import Loaded

STATE = "observation.state"
# These draw nothing but their start noise, which they accept from us, one sample for each row.
TAKE_NOISE = ("vla_jepa", "smolvla", "pi0", "pi05")
DRAW_NOTHING = ("act",)


def as_input(frame: Pixels) -> NDArray[np.float32]:
    return np.ascontiguousarray(frame.transpose(2, 0, 1), np.float32) / np.float32(255)


@dataclass(frozen=True)
class Query:
    """LeRobot answers an absent task or a 0-255 image with wrong actions, so they end here."""

    task: str
    images: Mapping[str, NDArray[np.float32]]  # colour x height x width
    state: Vector
    seed: tuple[int, int]  # the episode's, and the chunk's number in it

    def __post_init__(self) -> None:
        if not isinstance(self.task, str):
            raise BadInputError("The task is absent. It may be empty, but must be text.")
        for name, image in self.images.items():
            if image.dtype != np.float32 or not 0 <= image.min() <= image.max() <= 1:
                raise BadInputError(f"The image {name} must be float32 from 0 to 1.")


class ChunkModel:
    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self.config = loaded.policy.config
        self.spec = loaded.policy.chunk_inference_spec()
        # Any other policy may draw from torch's one generator, which only a lone row can seed.
        self.batches = self.config.type in (*TAKE_NOISE, *DRAW_NOTHING)

    def predict(self, queries: Sequence[Query]) -> list[NDArray[np.float64]]:
        """One whole prediction, steps x action, for each query."""
        policy, before, after = self._loaded.policy, self._loaded.before, self._loaded.after
        for part in (policy, before, after):
            part.reset()  # Nothing of one batch may reach the next, which holds other episodes.
        device_type = torch.device(self.config.device).type
        with torch.inference_mode(), torch.autocast(device_type, enabled=self.config.use_amp):
            batch = before(self._collate(queries))
            output = policy.predict_action_chunk(batch, **self._randomness(queries))
            actions = after(transition_to_policy_action(policy_output_to_transition(output)))
        return list(actions.cpu().double().numpy())

    def _collate(self, queries: Sequence[Query]) -> dict[str, Any]:
        arrays = {name: [query.images[name] for query in queries] for name in queries[0].images}
        # Always, as LeRobot's loop does: some models read a state that their config omits.
        arrays[STATE] = [query.state.astype(np.float32) for query in queries]
        tensors = {name: torch.from_numpy(np.stack(rows)) for name, rows in arrays.items()}
        return {**tensors, "task": [query.task for query in queries]}

    def _randomness(self, queries: Sequence[Query]) -> dict[str, torch.Tensor]:
        generators = [np.random.default_rng(query.seed) for query in queries]
        if not self.batches:
            torch.manual_seed(int(generators[0].integers(2**63)))
        if self.config.type not in TAKE_NOISE:
            return {}
        width = getattr(self.config, "max_action_dim", self.config.action_feature.shape[0])
        shape = (self.spec.prediction_steps, width)
        noise = np.stack([generator.standard_normal(shape, np.float32) for generator in generators])
        return {"noise": torch.from_numpy(noise).to(self.config.device)}
