"""One WebSocket connection that carries msgpack maps with NumPy arrays, as both projects use."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from orch_common import limits, panda
from orch_common.errors import FaultError, SetupError, UnavailableError

Message = Mapping[str, Any]

_ERROR_TAIL_CHARACTERS = 2000


class Link:
    """`binary_keys` is the one difference in encoding: openpi gives an array's map bytes keys."""

    def __init__(
        self,
        address: str,
        timeout_s: float,
        *,
        binary_keys: bool,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._address, self._timeout_s, self._binary_keys = address, timeout_s, binary_keys
        self._held = contextlib.ExitStack()
        with self._translating_errors():
            opened = connect(
                f"ws://{address}",
                additional_headers=headers,
                compression=None,
                max_size=limits.MAX_MESSAGE_BYTES,
                open_timeout=timeout_s,
                close_timeout=1,
                ping_interval=None,  # Their servers answer nothing while the model runs.
                proxy=None,
            )
            self._socket = self._held.enter_context(opened)

    def send(self, message: Message) -> None:
        with self._translating_errors():
            self._socket.send(msgpack.packb(message, default=self._pack_array))

    def receive(self, timeout_s: float | None = None) -> Message:
        with self._translating_errors():
            frame = self._socket.recv(timeout_s or self._timeout_s)
        if isinstance(frame, str):
            raise FaultError(f"{self._address} failed: {frame[-_ERROR_TAIL_CHARACTERS:]}")
        try:
            message = msgpack.unpackb(frame, object_hook=_unpack_array, strict_map_key=False)
        except (ValueError, TypeError, KeyError) as error:
            raise FaultError(f"{self._address} sent an unreadable message: {error}") from error
        if not isinstance(message, dict):
            raise FaultError(f"{self._address} sent {message!r:.80} instead of a map.")
        return message

    def close(self) -> None:
        self._held.close()

    def _pack_array(self, array: NDArray[Any]) -> object:
        parts = {"data": array.tobytes(), "dtype": array.dtype.str, "shape": array.shape}
        named = {"__ndarray__": True, **parts}
        return {key.encode(): part for key, part in named.items()} if self._binary_keys else named

    @contextlib.contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            kind = UnavailableError if error.response.status_code >= 500 else SetupError
            raise kind(f"{self._address} refused the connection: {error}") from error
        except TimeoutError as error:
            raise UnavailableError(f"{self._address} gave no answer in time.") from error
        except (OSError, WebSocketException) as error:
            raise UnavailableError(f"No connection to {self._address}: {error}") from error


def actions_in(reply: Message) -> NDArray[np.float64]:
    """The reply's one action or chunk, as steps x 7."""
    try:
        actions = np.array(reply.get("actions", reply.get("action")), np.float64, ndmin=2)
    except (TypeError, ValueError):
        actions = np.empty(0)
    if actions.ndim != 2 or actions.shape[1] != len(panda.ACTION.names) or not len(actions):
        raise FaultError(f"The server must answer with actions of 7 numbers, not {reply!r:.200}")
    return actions


def _unpack_array(packed: dict[Any, Any]) -> object:
    parts = {k.decode("latin-1") if isinstance(k, bytes) else k: v for k, v in packed.items()}
    if "__ndarray__" in parts:
        # frombuffer refuses object arrays, so a reply can hold only plain data.
        return np.frombuffer(parts["data"], parts["dtype"]).reshape(parts["shape"])
    return parts["data"] if "__npgeneric__" in parts else packed
