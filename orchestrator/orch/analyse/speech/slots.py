"""An instruction's meaning as slots: the verb, target and destination of each thing to do."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from orch.speech.words import is_keyword, words

# Pairs of a role and what fills it, in order.
Grounding = tuple[tuple[str, str], ...]

_ROLES = ("verb", "target", "relation", "destination")
_PLACING = frozenset({"put", "place", "push", "stack", "move", "set", "insert", "pour", "slide"})
_VERBS = _PLACING | {"pick", "lift", "grab", "take", "open", "close", "turn", "press", "pull"}
_PARTICLES = frozenset({"up", "on", "off", "down"})
_PREPOSITIONS = frozenset({"on", "onto", "in", "into", "inside", "to", "under", "at", "next"})


def reported_grounding(logged: Any) -> Grounding | None:
    """From the list of steps that a policy logs as "grounding" with its first actions."""
    if not isinstance(logged, list) or not all(isinstance(step, dict) for step in logged):
        return None
    return tuple((role, str(step[role])) for step in logged for role in _ROLES if step.get(role))


@functools.lru_cache(maxsize=1 << 14)
def literal_grounding(text: str) -> Grounding:
    """For a policy that does not say what it understood: slots cut from English words by rule."""
    clauses: list[list[str]] = []
    for word, _ in itertools.groupby(words(text)):  # a stammer says nothing new
        if word in _VERBS or (not clauses and is_keyword(word)):
            clauses.append([])
        if clauses:
            clauses[-1].append(word)
    slots = (slot for clause in clauses for slot in _slots_of(clause))
    return tuple((role, " ".join(filler)) for role, filler in slots if filler)


def _slots_of(clause: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    length = 2 if _PARTICLES.intersection(clause[1:2]) else 1
    rest = [word for word in clause[length:] if is_keyword(word)]
    places = [n for n, word in enumerate(rest) if word in _PREPOSITIONS and clause[0] in _PLACING]
    cut = places[0] if places else len(rest)
    yield "verb", clause[:length]
    yield "target", rest[:cut]
    yield "relation", rest[cut : cut + 1]
    yield "destination", rest[cut + 1 :]


def slot_f1(pairs: Sequence[tuple[Grounding, Grounding]]) -> float | None:
    """Over (true, found) pairs. A wrong filler is both a false alarm and a miss."""
    right = sum((Counter(true) & Counter(found)).total() for true, found in pairs)
    filled = sum(len(true) + len(found) for true, found in pairs)
    return 2 * right / filled if filled else None
