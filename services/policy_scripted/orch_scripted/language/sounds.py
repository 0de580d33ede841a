"""Takes words that mean nothing here for ones that sound like them: "catch up" for "ketchup"."""

import functools
import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

_ALIKE = 0.66  # from 0, nothing in common, to 1, the same
_ALIKE_JOINED = 0.72  # stricter, since joining two words gives chance more to match

# Spelling to sound, in order. Consonants that are easily confused become one.
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in [
        ("ph", "f"),
        ("c(?=[eiy])|z", "s"),
        ("t?ch|ck|[cqg]", "k"),
        ("x", "ks"),
        ("(?<=[aeiou])[rw](?![aeiou])|h|(?<=...)e$", ""),
        ("[aeiouy]+", "a"),
        ("d", "t"),
        ("m", "n"),
        (r"(.)\1", r"\1"),
    ]
]


def mended(words: Sequence[str], known: Collection[str], wanted: Sequence[str]) -> list[str]:
    """Words that are `known` stay, unless one is half of a `wanted` word that was split."""
    result: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if word in known:
            result.append(word)
            continue
        score, meant = _nearest(word, wanted)
        joined_score, joined = _nearest(word + rest[0], wanted) if rest else (0.0, "")
        if joined_score > max(score, _ALIKE_JOINED) and rest[0] not in wanted:
            result.append(joined)
            rest.pop(0)
        else:
            result += [meant] if score >= _ALIKE else _halves(word, wanted)
    return result


def _halves(word: str, wanted: Sequence[str]) -> list[str]:
    """Two words that were run together, or else the word as it is."""
    best, halves = _ALIKE, [word]
    for cut in range(4, min(len(word) - 2, 9)):
        (score, first), (other, second) = _nearest(word[:cut], wanted), _nearest(word[cut:], wanted)
        if min(score, other) > best:
            best, halves = min(score, other), [first, second]
    return halves


def _nearest(word: str, wanted: Sequence[str]) -> tuple[float, str]:
    return max((_likeness(word, each), each) for each in wanted)


@functools.lru_cache(maxsize=1 << 16)
def _likeness(heard: str, meant: str) -> float:
    by_sound = SequenceMatcher(None, _sound(heard), _sound(meant)).ratio()
    return (2 * by_sound + SequenceMatcher(None, heard, meant).ratio()) / 3


@functools.lru_cache(maxsize=1 << 12)
def _sound(word: str) -> str:
    for spelling, sound in _SOUNDS:
        word = spelling.sub(sound, word)
    return word
