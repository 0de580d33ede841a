"""The operator's terminal: questions while the arm rests, single keys while it may move."""

import os
import select
import termios
import threading
import tty
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TextIO, TypeVar

from orch_common.errors import SetupError, UnavailableError
from orch_robot.watching import watching

Choice = TypeVar("Choice")

_POLL_S = 0.02
_MAX_LINE_BYTES = 4096


class Console:
    def __init__(self, keyboard: TextIO, screen: TextIO) -> None:
        if not keyboard.isatty():
            raise SetupError("The robot server needs an operator: start it in a terminal.")
        self._keys, self._screen = keyboard.fileno(), screen
        self._modes = termios.tcgetattr(self._keys)

    def say(self, text: str) -> None:
        with suppress(OSError):  # the terminal is gone, which the keyboard reports too
            print(text, file=self._screen, flush=True)

    def ask(self, question: str, abandoned: threading.Event) -> str:
        # A key that was pressed earlier must never start the arm.
        termios.tcflush(self._keys, termios.TCIFLUSH)
        self.say(question)
        while not abandoned.is_set():
            if (typed := self._read()) is not None:
                if not typed:
                    raise SetupError("The operator's terminal has closed.")
                return typed.decode(errors="replace").strip()
        self.say("The sweep has gone; waiting for the next.")
        raise UnavailableError("The stream ended while the operator was being asked.")

    def choose(
        self, question: str, choices: Mapping[str, Choice], abandoned: threading.Event
    ) -> tuple[Choice, str]:
        """Asks until the first word is a choice. Returns it with the rest of the line."""
        while True:
            word, _, rest = self.ask(question, abandoned).partition(" ")
            if word.lower() in choices:
                return choices[word.lower()], rest.strip()

    @contextmanager
    def watching_keys(self, pressed: Callable[[bytes], None]) -> Iterator[None]:
        """Reports keys as they are pressed, and a closed terminal as no bytes."""

        def is_open() -> bool:
            if (typed := self._read()) is not None:
                pressed(typed)
            return typed != b""

        tty.setcbreak(self._keys, termios.TCSANOW)
        try:
            with watching(is_open):
                yield
        finally:
            self.close()

    def close(self) -> None:
        with suppress(termios.error):
            termios.tcsetattr(self._keys, termios.TCSANOW, self._modes)

    def _read(self) -> bytes | None:
        if not select.select([self._keys], [], [], _POLL_S)[0]:
            return None
        try:
            return os.read(self._keys, _MAX_LINE_BYTES)
        except OSError:
            return b""
