"""The things in a scene that can be spoken of, and the words for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from orch_scripted.boxes import Boxes
from orch_scripted.language import lexicon
from orch_scripted.language.words import plain_words
from orch_scripted.world import Item, Joint, Region, World

_CONTENTS = (lexicon.THINGS | lexicon.PACKAGING) - {"drawer", "compartment"}


@dataclass(frozen=True, eq=False)
class Entity:
    """An item, or a part of one such as a drawer."""

    item: Item
    nouns: frozenset[str]  # any one of these names it
    words: frozenset[str]  # all that may be said of it
    box: Boxes  # one, where it was at the start
    part: Region | None = None

    @property
    def name(self) -> str:
        return (self.part or self.item).name

    @property
    def movable(self) -> bool:
        return self.item.movable and self.part is None

    @property
    def joint(self) -> Joint | None:
        """The one joint that opens it or turns it on."""
        joints = [j for j in self.item.joints if self.part is None or j.body == self.part.body]
        return joints[0] if len(joints) == 1 else None


def entities(world: World) -> list[Entity]:
    # Whatever things stand on is "the table": the floor, only if there is no other.
    grounds = [item for item in world.items if item.is_ground]
    top = max(grounds, key=lambda item: world.outline(item).centre[0, 2], default=None)
    items = [item for item in world.items if item is top or not item.is_ground]
    return [entity for item in items for entity in _entities_of(item, world)]


def _entities_of(item: Item, world: World) -> Iterator[Entity]:
    name = _name_words(item.category) or [item.category]
    said = [*_name_words(item.name), *name]
    nouns = frozenset({name[-1], *_looked_up(lexicon.OTHER_NAMES, name)})
    words = frozenset({*said, *nouns, *_looked_up(lexicon.LOOKS, name)})
    yield Entity(item, nouns, words, world.outline(item))
    spaces = [region for region in item.regions if not region.is_surface]
    for region in spaces:
        slides = any(joint.slides and joint.body == region.body for joint in item.joints)
        if slides or len(spaces) > 1:
            noun = "drawer" if slides else "compartment"
            own = {noun, *_region_words(item, region)}
            # A compartment that is named for its contents is also "the milk bin".
            called = frozenset({noun, *(nouns if own & _CONTENTS else ())})
            yield Entity(item, called, words | own, world.region(region), region)


def _name_words(name: str) -> list[str]:
    return [word for word in plain_words(name) if word not in lexicon.GRAMMAR]


def _region_words(item: Item, region: Region) -> set[str]:
    return set(_name_words(region.name.removeprefix(item.name))) - lexicon.REGION_WORDS


def _looked_up(table: Mapping[str, str], name: list[str]) -> list[str]:
    return [word for ending, word in table.items() if f"_{ending}_" in f"_{'_'.join(name)}_"]
