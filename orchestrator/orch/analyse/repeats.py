"""Tells a start that was played again to no purpose from a further sample."""

from collections.abc import Hashable


class Repeats:
    """Where chance plays a part, two episodes may come out equal, and both count.

    Only if no start ever ended in two ways is a repeated start a mere copy.
    """

    def __init__(self) -> None:
        self._endings: dict[Hashable, Hashable] = {}
        self.are_copies = True

    def add(self, start: Hashable, ending: Hashable) -> bool:
        """Whether this start was seen before."""
        seen = start in self._endings
        if self._endings.setdefault(start, ending) != ending:
            self.are_copies = False
        return seen
