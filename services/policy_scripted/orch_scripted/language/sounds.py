"""Takes words that mean nothing here for ones that sound like them: "catch up" for "ketchup"."""

import functools
import itertools
import re
from collections.abc import Collection, Sequence

_ALIKE = 0.75  # from 0, nothing in common, to 1, the same
_ALIKE_IN_PARTS = 0.65  # each half of a run-together word vouches for the other
_LONGEST_WORD = 16

# From spelling towards sound, in order.
_RESPELLINGS = [
    (re.compile(spelling), sound)
    for spelling, sound in [
        ("ph", "f"),
        ("c(?=[eiy])", "s"),
        ("t?ch|ck|[cq]", "k"),
        ("x", "ks"),
        ("ng", "n"),
        ("(?<=[aeiou])[rw](?![aeiou])|h|(?<=...)e$", ""),
        ("([aeiouy])[aeiouy]+", r"\1"),
        (r"(.)\1", r"\1"),
    ]
]
# What it costs to hear one sound as another of its kind. Any other change costs 1.
_CONFUSIONS = {"aeiouy": 0.3, "ptkbdg": 0.4, "mn": 0.3, "fvsz": 0.4, "bmv": 0.5, "lrw": 0.6}
_FAINT = frozenset("aeiouy")  # half price to miss


def mended(words: Sequence[str], known: Collection[str], wanted: Sequence[str]) -> list[str]:
    """Words that are `known` stay, unless one is half of a `wanted` word that was split."""
    result: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if word in known or len(word) > _LONGEST_WORD:
            result.append(word)
            continue
        score, meant = _nearest(word, wanted)
        joined_score, joined = _nearest(word + "".join(rest[:1]), wanted)
        if joined_score > max(score, _ALIKE) and rest[0] not in wanted:
            result.append(joined)
            rest.pop(0)
        else:
            result += [meant] if score >= _ALIKE else _halves(word, wanted)
    return result


def _halves(word: str, wanted: Sequence[str]) -> list[str]:
    """Two words that were run together, or else the word as it is."""
    best, halves = _ALIKE_IN_PARTS, [word]
    for cut in range(4, min(len(word) - 2, 9)):
        (score, first), (other, second) = _nearest(word[:cut], wanted), _nearest(word[cut:], wanted)
        if min(score, other) > best:
            best, halves = min(score, other), [first, second]
    return halves


def _nearest(word: str, wanted: Sequence[str]) -> tuple[float, str]:
    return max((_likeness(word, each), each) for each in wanted)


@functools.lru_cache(maxsize=1 << 16)
def _likeness(heard: str, meant: str) -> float:
    """By an edit distance between their sounds."""
    heard, meant = _sound(heard), _sound(meant)
    if abs(len(heard) - len(meant)) > 2:
        return 0.0
    row = [0.0, *itertools.accumulate(map(_missing, meant))]
    for sound in heard:
        above, row = row, [row[0] + _missing(sound)]
        for n, other in enumerate(meant):
            swapped = above[n] + _confusing(sound, other)
            row.append(min(swapped, above[n + 1] + _missing(sound), row[n] + _missing(other)))
    return 1 - row[-1] / max(len(heard), len(meant), 1)


def _missing(sound: str) -> float:
    return 0.5 if sound in _FAINT else 1.0


def _confusing(first: str, second: str) -> float:
    costs = (cost for kind, cost in _CONFUSIONS.items() if first in kind and second in kind)
    return 0.0 if first == second else min(costs, default=1.0)


@functools.lru_cache(maxsize=1 << 12)
def _sound(word: str) -> str:
    for spelling, sound in _RESPELLINGS:
        word = spelling.sub(sound, word)
    return word
