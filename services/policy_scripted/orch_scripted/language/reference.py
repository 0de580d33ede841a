"""Which things a noun phrase means: "the black bowl between the plate and the ramekin"."""

from collections.abc import Callable, Sequence

import numpy as np

from orch_scripted.language import lexicon
from orch_scripted.language.entities import Entity
from orch_scripted.language.lexicon import Relation
from orch_scripted.poses import Array, length, level, unit

_NEAR = 0.18  # metres between centres
_RESTING = 0.04  # how far a thing's underside may be from the top of what it stands on
_RELATIONS = frozenset(Relation)


class UngroundedError(Exception):
    """The words do not pick out one thing to do in this scene. The message says why."""


class Referents:
    def __init__(self, entities: Sequence[Entity]) -> None:
        self._entities = entities
        self.mentioned: list[Entity] = []  # in earlier clauses
        self.names = frozenset(word for entity in entities for word in entity.words)

    def one(self, words: Sequence[str]) -> Entity:
        found = self._matches(words)
        found = [entity for entity in found if entity in self.mentioned] or found
        if len(found) > 1:
            names = " or ".join(entity.name for entity in found)
            raise UngroundedError(f"{_quoted(words)} could be {names}")
        return found[0]

    def place_for(self, target: Entity, words: Sequence[str]) -> Entity:
        """Of several bins, "the bin" or "its bin" is the one that is named for the target."""
        own = [each for each in self._matches(words) if each.part and each.words & target.nouns]
        return own[0] if len(own) == 1 else self.one(words)

    def several(self, words: Sequence[str]) -> list[Entity]:
        """The things in a list: "both the soup and the butter", or "both pots"."""
        phrases = _split_list(words)
        if len(phrases) == 1:
            plural = "all" in words[: _first_relation(words)]
            return self._matches(words) if plural else [self.one(words)]
        phrases[:1] = self._unlisted(phrases[0])
        return list(dict.fromkeys(self.one(phrase) for phrase in phrases))

    def _unlisted(self, words: list[str]) -> list[list[str]]:
        """Splits "milk butter", the start of a list whose commas are gone."""
        if _first_relation(words) == len(words) and not self._named(words):
            for cut in range(len(words) - 1, 0, -1):
                if self._named(words[:cut]):
                    return [words[:cut], *self._unlisted(words[cut:])]
        return [words]

    def _matches(self, words: Sequence[str]) -> list[Entity]:
        cut = _first_relation(words)
        found = self._named(words[:cut])
        if found and cut < len(words):
            found = self._related(found, *leading_relation(words[cut:]))
        if not found:
            raise UngroundedError(f"nothing in the scene is {_quoted(words)}")
        return found

    def _named(self, words: Sequence[str]) -> list[Entity]:
        said = {word for word in words if word in lexicon.KNOWN or word in self.names}
        said -= lexicon.GRAMMAR
        found = [entity for entity in self._entities if _fits(said, entity)]
        # "The white mug" is the plain one, if there is also a yellow and white one.
        colours = said & lexicon.COLOURS
        exact = [entity for entity in found if entity.words & lexicon.COLOURS == colours]
        found = exact if colours and exact else found
        found = [entity for entity in found if said & lexicon.PACKAGING <= entity.words] or found
        for place in sorted(said & lexicon.PLACES):
            found = _furthest(found, place)
        return found

    def _related(
        self, found: list[Entity], relation: Relation, rest: Sequence[str]
    ) -> list[Entity]:
        said = lexicon.KNOWN.intersection(rest)
        places = said & lexicon.PLACES
        # "On the left", "in the middle of the table", or a drawer "at the top of the cabinet".
        if places and said - places <= ({"table"} if found[0].movable else found[0].words):
            return self._on_table(found, min(places), "table" in said)
        if relation is Relation.BETWEEN:
            return _between(found, self.several(rest))
        anchors = self._matches(rest)
        if relation in (Relation.NEAR, Relation.TO):
            return _least(found, lambda entity: _distance(entity, anchors), _NEAR)
        return [each for each in found if any(_holds(each, relation, other) for other in anchors)]

    def _on_table(self, found: list[Entity], place: str, of_table: bool) -> list[Entity]:
        if place == "middle" and (of_table or len(found) == 2):
            tables = self._matches(["table"])
            return _least(found, lambda entity: _distance(entity, tables), _NEAR)
        return _furthest(found, place)


def leading_relation(words: Sequence[str]) -> tuple[Relation, Sequence[str]]:
    """Of several in a row, as in "to the left of", the last counts."""
    count = next((n for n, word in enumerate(words) if word not in _RELATIONS), len(words))
    return Relation(words[count - 1]), words[count:]


def _first_relation(words: Sequence[str]) -> int:
    return next((n for n, word in enumerate(words) if word in _RELATIONS), len(words))


def _quoted(words: Sequence[str]) -> str:
    return repr(" ".join(words))


def _split_list(words: Sequence[str]) -> list[list[str]]:
    phrases: list[list[str]] = [[]]
    for word in words:
        inside_between = phrases[-1].count(Relation.BETWEEN) > phrases[-1].count("and")
        if word == "and" and not inside_between:
            phrases.append([])
        else:
            phrases[-1].append(word)
    return phrases


def _fits(said: set[str], entity: Entity) -> bool:
    spare = said - entity.words - lexicon.PACKAGING
    if entity.part is None:
        spare -= lexicon.PLACES
    if not entity.words & lexicon.COLOURS:
        spare -= lexicon.COLOURS
    return bool(said & entity.nouns) and not spare


def _centre(entity: Entity) -> Array:
    centre: Array = entity.box.centre[0]
    return centre


def _distance(entity: Entity, anchors: Sequence[Entity]) -> float:
    offsets = [_centre(entity) - _centre(other) for other in anchors if other is not entity]
    return min((float(length(level(offset))) for offset in offsets), default=np.inf)


def _least(found: list[Entity], measure: Callable[[Entity], float], limit: float) -> list[Entity]:
    return [each for each in sorted(found, key=measure)[:1] if measure(each) < limit]


def _furthest(found: list[Entity], place: str) -> list[Entity]:
    if len(found) < 2:
        return found
    centres = np.array([_centre(entity) for entity in found])
    if place == "middle":
        return [found[int(length(centres - centres.mean(axis=0)).argmin())]]
    return [found[int((centres @ lexicon.SIDES[place]).argmax())]]


def _between(found: list[Entity], ends: Sequence[Entity]) -> list[Entity]:
    if len(ends) != 2:
        raise UngroundedError("'between' needs two things")
    first, second = map(_centre, ends)
    middle, radius = (first + second) / 2, float(length(level(first - second))) / 2
    return _least(found, lambda entity: float(length(level(_centre(entity) - middle))), radius)


def _holds(entity: Entity, relation: Relation, anchor: Entity) -> bool:
    if entity.item is anchor.item:
        return entity.part is not None and anchor.part is None
    offset, extent = _centre(entity) - _centre(anchor), anchor.box.extent[0]
    if relation in lexicon.SIDE_OF:
        return bool(unit(level(offset)) @ lexicon.SIDES[lexicon.SIDE_OF[relation]] > 0.5)
    if (np.abs(offset[:2]) > extent[:2]).any():
        return False
    underside = offset[2] - entity.box.extent[0, 2] - extent[2]
    inside = bool(abs(offset[2]) < extent[2])
    # A stove's knob stands higher than its burner, so "on" cannot ask for the very top.
    on_top = bool(offset[2] > extent[2] / 2 and abs(underside) < _RESTING)
    return {Relation.ON: on_top, Relation.IN: inside}.get(relation, on_top or inside)
