"""An instruction as a list of steps, each a verb, a target and perhaps a destination."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from orch_scripted.language import lexicon
from orch_scripted.language.entities import Entity
from orch_scripted.language.lexicon import Relation, Verb
from orch_scripted.language.reference import Referents, UngroundedError, leading_relation
from orch_scripted.language.words import plain_words

MAX_CHARACTERS = 1000
MAX_CLAUSE_WORDS = 40

_VERBS = frozenset(Verb)
_LEADS_TO_DESTINATION = frozenset(Relation) - {Relation.FROM, Relation.BETWEEN}


@dataclass(frozen=True)
class Step:
    verb: Verb
    target: Entity
    relation: Relation | None = None
    destination: Entity | None = None

    def logged(self) -> dict[str, str | None]:
        return {
            "verb": self.verb,
            "target": self.target.name,
            "destination": self.destination.name if self.destination else None,
            "relation": self.relation,
        }


def ground(text: str, entities: Sequence[Entity], sound_alike: bool = False) -> list[Step]:
    """All of the instruction, or UngroundedError: half an instruction is never carried out."""
    if len(text) > MAX_CHARACTERS:
        raise UngroundedError(f"the instruction is over {MAX_CHARACTERS} characters long")
    try:
        return _ground(text, Referents(entities), sound_alike=False)
    except UngroundedError:
        if not sound_alike:
            raise
    return _ground(text, Referents(entities), sound_alike=True)


def _ground(text: str, referents: Referents, sound_alike: bool) -> list[Step]:
    words = plain_words(text, referents.names, sound_alike)
    if "not" in words:
        raise UngroundedError("the instruction holds a negation")
    reader = _Reader(referents)
    for verb, rest in _clauses(_verb_first(words)):
        reader.read(verb, rest)
    if not reader.steps:
        raise UngroundedError("no known verb" if text.strip() else "the instruction is blank")
    return reader.steps


def _verb_first(words: list[str]) -> list[str]:
    """Turns "on the plate put the bowl" around."""
    verbs = [n for n, word in enumerate(words) if word in _VERBS]
    fronted = len(verbs) == 1 and words[0] in _LEADS_TO_DESTINATION
    return words[verbs[0] :] + words[: verbs[0]] if fronted else words


def _clauses(words: Sequence[str]) -> list[tuple[Verb, list[str]]]:
    clauses: list[tuple[Verb, list[str]]] = []
    for word, following in zip(words, [*words[1:], "and"], strict=False):
        if word in (Verb.OPEN, Verb.CLOSE) and following == "and" and clauses:
            clauses[-1] = (Verb(word), clauses[-1][1])  # "push the drawer shut"
        elif word == Verb.OPEN and clauses and _LEADS_TO_DESTINATION & {*clauses[-1][1][-1:]}:
            continue  # "in the open drawer"
        elif word in _VERBS:
            clauses.append((Verb(word), []))
        elif clauses and not (word == "and" and (following in _VERBS or following == "and")):
            clauses[-1][1].append(word)
        elif word in lexicon.THINGS:
            raise UngroundedError(f"no known verb says what to do with {word!r}")
    # A verb alone is a false start, or the first of "pick and place".
    return [clause for n, clause in enumerate(clauses, 1) if clause[1] or n == len(clauses)]


class _Reader:
    """Reads clause after clause, remembering what "it" may mean."""

    def __init__(self, referents: Referents) -> None:
        self._referents = referents
        self._mentioned = referents.mentioned
        self.steps: list[Step] = []

    def read(self, verb: Verb, words: Sequence[str]) -> None:
        if len(words) > MAX_CLAUSE_WORDS:
            raise UngroundedError(f"a clause is over {MAX_CLAUSE_WORDS} words long")
        if verb is Verb.PICK and not _says_where_to(words):
            steps = [Step(verb, target) for target in self._movables(words)]
        elif verb in (Verb.PICK, Verb.PLACE, Verb.PUSH):
            steps = self._movings(verb, words)
        else:
            steps = [Step(verb, target) for target in self._mechanisms(verb, words)]
        # Picking a thing up is part of putting it somewhere.
        moved = [step.target for step in steps if step.destination]
        self.steps = [s for s in self.steps if not (s.verb is Verb.PICK and s.target in moved)]
        self.steps += steps
        self._mentioned += [e for step in steps for e in (step.target, step.destination) if e]

    def _movables(self, words: Sequence[str]) -> list[Entity]:
        if self._is_pronoun(words):
            held = [step.target for step in self.steps if step.verb is Verb.PICK]
            return held or [self._latest([step.target for step in self.steps])]
        found = self._referents.several(words)
        for entity in found:
            if not entity.movable:
                raise UngroundedError(f"{entity.name} cannot be moved")
        return found

    def _mechanisms(self, verb: Verb, words: Sequence[str]) -> list[Entity]:
        if self._is_pronoun(words):
            found = [self._latest([each for each in self._mentioned if each.joint])]
        else:
            found = self._referents.several(words)
        for entity in found:
            switched = verb in (Verb.TURN_ON, Verb.TURN_OFF)
            if entity.joint is None or switched != ("knob" in entity.words):
                raise UngroundedError(f"{entity.name} has no one part to {verb.replace('_', ' ')}")
        return found

    def _movings(self, verb: Verb, words: Sequence[str]) -> list[Step]:
        """Any preposition may start the destination; the first that makes sense does."""
        failure = UngroundedError(f"no destination in {' '.join([verb, *words])!r}")
        for cut, word in enumerate(words):
            if word in _LEADS_TO_DESTINATION and not _LEADS_TO_DESTINATION & {*words[:cut][-1:]}:
                try:
                    return self._moving(verb, words[:cut], words[cut:])
                except UngroundedError as error:
                    failure = error
        raise failure

    def _moving(self, verb: Verb, what: Sequence[str], where: Sequence[str]) -> list[Step]:
        targets = self._movables(what)
        relation, rest = leading_relation(where)
        if "and" in rest and Relation.BETWEEN not in rest:
            # "The mug on the plate and the bowl on the stove" shares one verb.
            cut = len(where) - len(rest) + rest.index("and")
            return self._moving(verb, what, where[:cut]) + self._movings(verb, where[cut + 1 :])
        if all(word in ("it", "top") for word in rest):
            destination = self._latest([each for each in self._mentioned if each not in targets])
        else:
            destination = self._referents.place_for(targets[0], rest)
        if destination in targets or relation not in _LEADS_TO_DESTINATION:
            raise UngroundedError(f"cannot put {targets[0].name} {relation} {destination.name}")
        verb = Verb.PLACE if verb is Verb.PICK else verb
        relation = _settled(relation, destination)
        return [Step(verb, target, relation, destination) for target in targets]

    def _is_pronoun(self, words: Sequence[str]) -> bool:
        said = {word for word in words if word in lexicon.KNOWN or word in self._referents.names}
        return not words or ("it" in said and said <= {"it", "all", "back"})

    @staticmethod
    def _latest(candidates: Sequence[Entity]) -> Entity:
        if not candidates:
            raise UngroundedError("nothing was named that 'it' could mean")
        return candidates[-1]


def _says_where_to(words: Sequence[str]) -> bool:
    """As "take the bowl to the plate" does, and "take the bowl to the left" does not."""
    sides = {*lexicon.SIDE_OF, *lexicon.PLACES}
    return any(word == Relation.TO and after not in sides for word, after in pairwise(words))


def _settled(relation: Relation, destination: Entity) -> Relation:
    """What goes "to the basket" goes in it, and "to the plate", on it."""
    if relation is not Relation.TO:
        return relation
    hollow = destination.part or any(not each.is_surface for each in destination.item.regions)
    return Relation.IN if hollow else Relation.ON
