"""How long jobs tell the user what they are doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with the number done and the number to do.
Advance = Callable[[int, int], None]


class Progress:
    """Says nothing. `orch.present.terminal` has one that writes to standard error."""

    def say(self, text: str) -> None:
        pass

    @contextmanager
    def counting(self, things: str) -> Iterator[Advance]:
        """`things` is a plural noun, such as "episodes"."""
        yield lambda done, total: None
