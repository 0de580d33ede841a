"""How a transcript differs from what was said."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from orch.speech.words import keywords, words


@dataclass(frozen=True)
class Edits:
    substitutions: int
    insertions: int
    deletions: int
    length: int  # of what was said

    @property
    def errors(self) -> int:
        return self.substitutions + self.insertions + self.deletions

    @property
    def rate(self) -> float:
        return self.errors / max(self.length, 1)

    def to_dict(self) -> dict[str, float]:
        return {"rate": self.rate, **vars(self)}


class Aligned(NamedTuple):
    """One side is empty where a word was dropped, or made up."""

    said: str
    heard: str


def pooled(edits: Iterable[Edits]) -> Edits:
    return Edits(*map(sum, zip((0, 0, 0, 0), *(vars(e).values() for e in edits), strict=True)))


@functools.lru_cache(maxsize=1 << 16)
def word_edits(said: str, heard: str) -> Edits:
    return _edits(_compare("process_words", said, heard))


@functools.lru_cache(maxsize=1 << 16)
def character_edits(said: str, heard: str) -> Edits:
    """The spaces between words count as characters."""
    return _edits(_compare("process_characters", said, heard))


@functools.lru_cache(maxsize=1 << 16)
def align(said: str, heard: str) -> tuple[Aligned, ...]:
    ours, theirs = words(said), words(heard)
    pairs: list[Aligned] = []
    for chunk in _compare("process_words", said, heard).alignments[0]:
        left = ours[chunk.ref_start_idx : chunk.ref_end_idx]
        right = theirs[chunk.hyp_start_idx : chunk.hyp_end_idx]
        pairs += map(Aligned, left or [""] * len(right), right or [""] * len(left))
    return tuple(pairs)


def keyword_recall(instruction: str, heard: str) -> float:
    wanted = keywords(instruction)
    return len(wanted & keywords(heard)) / len(wanted) if wanted else 1.0


def _compare(function: str, said: str, heard: str) -> Any:
    import jiwer

    return getattr(jiwer, function)(" ".join(words(said)), " ".join(words(heard)))


def _edits(found: Any) -> Edits:
    length = found.hits + found.substitutions + found.deletions
    return Edits(found.substitutions, found.insertions, found.deletions, length)
