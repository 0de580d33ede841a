"""OpenVLA inference on batches of mixed prompts, straight from the published safetensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from orch_openvla.actions import ACTION_SIZE
from orch_openvla.architecture import Architecture
from orch_openvla.decoder import Decoder
from orch_openvla.frames import Frame
from orch_openvla.graphs import Graphed
from orch_openvla.vision import Vision
from orch_openvla.weights import Weights

PATCHES = 256
PROMPT_BUCKET = 8  # Prompts are padded to a multiple of this, so that few graphs serve them all.


@dataclass(frozen=True)
class Query:
    frame: Frame
    prompt: tuple[int, ...]


class OpenVLA:
    def __init__(
        self, folder: Path, device: torch.device, dtype: torch.dtype, *, cuda_graphs: bool = False
    ) -> None:
        weights = Weights(folder, device, dtype)
        self.architecture = Architecture.read(folder, weights.shapes())
        self._device = device
        vision = Vision(folder, self.architecture.towers, weights)
        # Not a method: a reference cycle would keep the weights on the GPU after their last use.
        self._generate = partial(_generate, vision, Decoder(self.architecture.llama, weights))
        graphed = cuda_graphs and device.type == "cuda"
        self._graphs = Graphed(self._generate, device) if graphed else None

    def tokens(self, queries: Sequence[Query]) -> list[list[int] | None]:
        """Each query's action tokens, or None where its logits are not finite."""
        best, tokens = self.logits(queries).max(-1)
        finite = best.isfinite().all(-1).tolist()
        return [row if good else None for row, good in zip(tokens.tolist(), finite, strict=True)]

    def logits(self, queries: Sequence[Query]) -> Tensor:
        """[query, action token, vocabulary]. Raises MemoryError if the batch does not fit."""
        try:
            with torch.inference_mode():
                return self._run(*(torch.from_numpy(x).to(self._device) for x in _collate(queries)))
        except torch.OutOfMemoryError as error:
            reason = str(error)
        # Outside the handler, whose traceback still holds the failed batch's tensors.
        if self._graphs:
            self._graphs.clear()
        raise MemoryError(reason)

    def _run(self, frames: Tensor, prompts: Tensor, lengths: Tensor) -> Tensor:
        if self._graphs is None:
            return self._generate(frames, prompts, lengths)
        rows, width = prompts.shape
        with torch.cuda.device(self._device):
            return self._graphs(frames, prompts, lengths, size=rows * (PATCHES + width))


def _generate(
    vision: Vision, decoder: Decoder, frames: Tensor, prompts: Tensor, lengths: Tensor
) -> Tensor:
    text = decoder.embed(prompts)
    prefix = torch.cat([text[:, :1], vision(frames), text[:, 1:]], 1)
    return decoder.generate(prefix, lengths + PATCHES, ACTION_SIZE)


def _collate(queries: Sequence[Query]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lengths = np.array([len(query.prompt) for query in queries])
    width = -(-lengths.max() // PROMPT_BUCKET) * PROMPT_BUCKET
    prompts = np.zeros((len(queries), width), np.int64)
    for row, query in zip(prompts, queries, strict=True):
        row[: len(query.prompt)] = query.prompt
    return np.stack([query.frame for query in queries]), prompts, lengths
