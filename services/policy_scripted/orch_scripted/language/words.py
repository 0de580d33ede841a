"""From text as it was typed or transcribed to the lexicon's own words."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from orch_scripted.language import sounds
from orch_scripted.language.lexicon import COLOURS, IDIOMS, KNOWN, Relation, Verb

_LONGEST_IDIOM = max(map(len, IDIOMS))
_LONGEST_REPEAT = 4  # words
_IDIOM_WORDS = frozenset(word for idiom in IDIOMS for word in idiom)
_HESITATIONS = frozenset({"um", "umm", "uh", "uhh", "er", "erm", "ah", "eh", "hmm", "mm"})
# Besides the names in the scene, the words that a misheard one may be taken for.
_VERBS = ("pick", "place", "put", "push", "open", "close", "turn")
_COMMON = (*_VERBS, "next", "between", "middle")


def plain_words(text: str, names: Collection[str] = (), sound_alike: bool = False) -> list[str]:
    """`names` are the words for what is in the scene."""
    known = KNOWN | _IDIOM_WORDS | set(names)
    words = [
        each for word in _split(text) if word not in _HESITATIONS for each in _stem(word, known)
    ]
    if sound_alike:
        first = sounds.mended(words[:1], known, _VERBS)
        words = first + sounds.mended(words[1:], known, [*sorted(names), *_COMMON])
    return _joined(_once(_rewritten(_once(words))))


def _split(text: str) -> list[str]:
    text = unicodedata.normalize("NFKD", text).casefold().replace("&", " and ")
    return re.findall(r"[^\W\d_]+", re.sub("['\u2019]s\\b|['\u2019\u0300-\u036f]", "", text))


def _stem(word: str, known: Collection[str]) -> list[str]:
    """A plural becomes its singular and "all"."""
    stems = [stem for end in ("s", "es") if (stem := word.removesuffix(end)) in known]
    return [word] if word in known or not stems else [stems[0], "all"]


def _once(words: Sequence[str]) -> list[str]:
    """Without words and short phrases that are said twice running."""
    kept: list[str] = []
    for word in words:
        kept.append(word)
        for size in range(1, _LONGEST_REPEAT + 1):
            if kept[-size:] == kept[-2 * size : -size]:
                del kept[-size:]
    return kept


def _rewritten(words: Sequence[str]) -> list[str]:
    meanings: list[str] = []
    start = 0
    while start < len(words):
        spans = (tuple(words[start : start + size]) for size in range(_LONGEST_IDIOM, 0, -1))
        span = next((span for span in spans if span in IDIOMS), (words[start],))
        meanings += IDIOMS.get(span, span)
        start += len(span)
    return meanings


def _joined(words: Sequence[str]) -> list[str]:
    """Makes one of "turn ... on", and of "yellow and white"."""
    kept: list[str] = []
    for word in words:
        if word in ("on", "off") and "turn" in kept:
            kept[kept.index("turn")] = Verb.TURN_ON if word == "on" else Verb.TURN_OFF
        elif word == "off":
            kept.append(Relation.FROM)
        elif word in COLOURS and kept[-1:] == ["and"] and COLOURS.intersection(kept[-2:]):
            kept[-1] = word
        else:
            kept.append(word)
    return kept
