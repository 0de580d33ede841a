"""Ctrl-C, a batch scheduler's SIGTERM and a closed terminal all stop a command in the same way."""

import atexit
import contextlib
import os
import signal
import threading
import time

from orch.cli._common import INCOMPLETE

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A second signal this soon is an impatient finger, or a wrapper that passes the first one on.
_GRACE_S = 3.0
# Far longer than the last write takes. A scheduler's one signal must end even a stuck library.
_PATIENCE_S = 30.0


class Stopper:
    """The first signal raises KeyboardInterrupt. A later one never cuts into the cleaning up."""

    def __init__(self) -> None:
        self._asked_at: float | None = None
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._handle)

    @property
    def was_asked(self) -> bool:
        return self._asked_at is not None

    def _handle(self, number: int, frame: object) -> None:
        if self._asked_at is None:
            self._asked_at = time.monotonic()
            threading.Thread(target=_hurry, daemon=True).start()
            # Python drops its handlers as it exits, and a signal would then change the status.
            for each in _SIGNALS:
                atexit.register(signal.signal, each, signal.SIG_IGN)
            raise KeyboardInterrupt
        if time.monotonic() - self._asked_at >= _GRACE_S:
            os._exit(INCOMPLETE)  # services end by themselves when this process does


def _hurry() -> None:
    time.sleep(_GRACE_S)
    with contextlib.suppress(OSError):
        os.write(2, b"Still stopping. Press Ctrl-C again to quit at once.\n")
    time.sleep(_PATIENCE_S - _GRACE_S)
    os._exit(INCOMPLETE)
