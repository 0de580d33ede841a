"""Replays a function as one CUDA graph per input shape, instead of thousands of launches."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

MAX_GRAPHS = 256


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: tuple[Tensor, ...]
    output: Tensor


class Graphed:
    """For one thread at a time. All graphs share one pool of memory."""

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self._function = function
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}
        self._stream = torch.cuda.Stream(device)
        self._largest = 0

    def __call__(self, *inputs: Tensor, size: int) -> Tensor:
        """`size` is any measure that grows with the memory that these inputs need."""
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self._recordings:
            # Smaller shapes fit in a larger one's blocks, but not the other way round. Starting
            # again keeps the pool at the largest batch's need instead of the sum over all sizes.
            if size > self._largest or len(self._recordings) >= MAX_GRAPHS:
                self.clear()
            self._recordings[shapes] = self._record(inputs)
            self._largest = max(self._largest, size)
        recording = self._recordings[shapes]
        for recorded, given in zip(recording.inputs, inputs, strict=True):
            recorded.copy_(given)
        recording.graph.replay()
        return recording.output.clone()

    def clear(self) -> None:
        self._recordings.clear()
        self._largest = 0
        torch.cuda.empty_cache()

    def _record(self, inputs: tuple[Tensor, ...]) -> _Recording:
        # Libraries set themselves up on first use of a shape and stream, which a graph cannot hold.
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            self._function(*inputs)
        pool = next((recording.graph.pool() for recording in self._recordings.values()), None)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool, self._stream, capture_error_mode="thread_local"):
            output = self._function(*inputs)
        return _Recording(graph, inputs, output)
