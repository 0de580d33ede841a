"""Gathers the requests of many streams into batches for one model."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from orch_common.errors import BadInputError, FaultError, UnavailableError

Input = TypeVar("Input")
Output = TypeVar("Output")

# Waiting for stragglers pays only while it is short beside a pass of the model.
_PATIENCE_PER_PASS = 0.25
_MAX_PATIENCE_S = 0.05


@dataclass
class _Request(Generic[Input, Output]):
    item: Input
    answer: "Future[Output]" = field(default_factory=Future)
    asked_at: float = field(default_factory=time.monotonic)


class Batcher(Generic[Input, Output]):
    """Calls `run` from one thread of its own, with up to `size` inputs at a time.

    Streams prepare their inputs in their own threads, so that work overlaps with the model's.
    """

    def __init__(self, run: Callable[[Sequence[Input]], Sequence[Output]], size: int) -> None:
        if size < 1:
            raise BadInputError(f"The batch size must be at least 1, not {size}.")
        self.size = size
        self._run = run
        self._waiting: list[_Request[Input, Output]] = []
        self._streams = 0
        self._patience_s = 0.0
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, daemon=True).start()

    def join(self) -> None:
        """A stream has opened. Once every open stream has asked, the batch runs at once."""
        with self._changed:
            self._streams += 1

    def leave(self) -> None:
        with self._changed:
            self._streams -= 1
            self._changed.notify()

    def submit(self, item: Input) -> Output:
        request: _Request[Input, Output] = _Request(item)
        with self._changed:
            if self._closed:
                raise UnavailableError("The model is shutting down.")
            self._waiting.append(request)
            self._changed.notify()
        return request.answer.result()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _serve(self) -> None:
        while batch := self._collect():
            began = time.monotonic()
            self._answer(batch)
            self._patience_s = min(_PATIENCE_PER_PASS * (time.monotonic() - began), _MAX_PATIENCE_S)

    def _collect(self) -> list[_Request[Input, Output]]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            if self._waiting:
                left_s = self._waiting[0].asked_at + self._patience_s - time.monotonic()
                self._changed.wait_for(
                    lambda: len(self._waiting) >= min(self.size, self._streams), left_s
                )
            batch, self._waiting = self._waiting[: self.size], self._waiting[self.size :]
            return batch

    def _answer(self, batch: Sequence[_Request[Input, Output]]) -> None:
        try:
            outputs = self._run([request.item for request in batch])
            if len(outputs) != len(batch):
                raise FaultError(f"A batch of {len(batch)} got {len(outputs)} answers.")
        except BaseException as error:  # noqa: BLE001 - raised again in the stream that caused it
            if len(batch) == 1:
                # A model's sys.exit must end neither this thread nor the stream's.
                fault = error if isinstance(error, Exception) else FaultError(repr(error))
                batch[0].answer.set_exception(fault)
                return
            if _is_out_of_memory(error):
                self.size = min(self.size, (len(batch) + 1) // 2)
        else:
            for request, output in zip(batch, outputs, strict=True):
                request.answer.set_result(output)
            return
        # Outside the handler, so that the failed pass's tensors are freed first. Halving again and
        # again also leaves a bad request to fail alone.
        half = (len(batch) + 1) // 2
        while batch:
            count = min(half, self.size)
            self._answer(batch[:count])
            batch = batch[count:]


def _is_out_of_memory(error: BaseException) -> bool:
    text = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in text or "can't allocate" in text
