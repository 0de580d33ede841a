"""What words mean. Entries are words and short idioms, never sentences or tasks."""

from collections.abc import Mapping
from enum import StrEnum


class Verb(StrEnum):
    PICK = "pick"
    PLACE = "place"
    PUSH = "push"
    OPEN = "open"
    CLOSE = "close"
    TURN_ON = "turn_on"
    TURN_OFF = "turn_off"


class Relation(StrEnum):
    ON = "on"
    IN = "in"
    TO = "to"
    FROM = "from"
    NEAR = "near"
    BETWEEN = "between"
    LEFT_OF = "left_of"
    RIGHT_OF = "right_of"
    FRONT_OF = "front_of"
    BEHIND = "behind"


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


# Each meaning, and other ways to say it. The longest match wins.
_WAYS_TO_SAY: Mapping[str, str] = {
    "": (
        "the, a, an, this, that, um, umm, uh, uhh, er, erm, ah, eh, hmm, mm, oh, like, well, so, "
        "okay, ok, hey, hi, robot, please, kindly, just, now, right now, right away, actually, "
        "basically, you know, i mean, kind of, sort of, can you, could you, would you, will you, "
        "you can, i want you to, i need you to, i would like you to, id like you to, try to, "
        "go ahead and, go and, for me, thanks, thank you, carefully, gently, slowly, quickly, "
        "first, is, its, which, sitting, lying, resting, located, placed, of, one, down, up, "
        "side, hand, all the way, over, out, be sure to, make sure to, all right, alright"
    ),
    Verb.PICK: "pickup, grab, grasp, take, lift, raise, get, fetch, retrieve, hold, picking",
    Verb.PLACE: (
        "put, set, drop, move, stack, lay, bring, transfer, carry, deposit, insert, position, "
        "leave, stick, store, rest, putting, placing, put back, put away, toss"
    ),
    Verb.PUSH: "slide, shove, nudge, drag",
    Verb.OPEN: "pull, pull open, slide open, slide out, opening",
    Verb.CLOSE: "shut, push shut, push closed, slide shut, closed, closing",
    Verb.TURN_ON: "turn on, switch on, power on, ignite, light, start, activate, fire up",
    Verb.TURN_OFF: "turn off, switch off, shut off, power off, extinguish, deactivate",
    "turn": "switch",
    Relation.ON: "upon, atop, on top of, on the top of, at",
    Relation.IN: "inside, within",
    "to on": "onto, on to, to the top of",
    "to in": "into, in to",
    Relation.TO: "toward, towards",
    Relation.FROM: "out of, off of",
    Relation.NEAR: (
        "next to, beside, besides, by, close to, closest to, nearest, nearest to, near to, "
        "adjacent to, alongside"
    ),
    Relation.BETWEEN: "in between",
    Relation.LEFT_OF: "left of, left side of, left hand side of",
    Relation.RIGHT_OF: "right of, right side of, right hand side of",
    Relation.FRONT_OF: "front of",
    Relation.BEHIND: "back of",
    "and": "then, after that, afterwards, also, as well as, plus, along with",
    "it": "them, there",
    "all": "both, two, every, each",
    "not": "dont, never, no, without, except, avoid, stop",
    "top": "upper, topmost, uppermost, highest",
    "bottom": "lower, lowest, bottommost",
    "middle": "center, centre, central",
    "left": "leftmost",
    "right": "rightmost",
    "back": "rear",
    "table": "tabletop, counter, countertop, desk, floor, ground",
    "mug": "cup",
    "plate": "dish, saucer",
    "stove": "burner, cooktop, stovetop, stove top, hob, cooker, hot plate, hotplate",
    "cabinet": "cupboard, dresser",
    "microwave": "oven",
    "cookie": "biscuit",
    "cube": "block",
    "moka": "coffee maker, espresso maker",
    "moka pot": "coffee pot, espresso pot",
    "pan": "frypan, frying pan, skillet",
    "bbq": "barbecue, barbeque, b b q",
    "ketchup": "catsup",
    "wooden": "wood",
    "compartment": "slot, section",
    "caddy": "organizer, organiser",
    "gray": "grey",
}
IDIOMS: Mapping[tuple[str, ...], tuple[str, ...]] = {
    tuple(way.split()): tuple(meaning.split())
    for meaning, ways in _WAYS_TO_SAY.items()
    for way in _listed(ways)
}

# Seen from the front camera, which faces the robot.
SIDES: Mapping[str, tuple[float, float, float]] = {
    "left": (0, -1, 0),
    "right": (0, 1, 0),
    "front": (1, 0, 0),
    "back": (-1, 0, 0),
    "top": (0, 0, 1),
    "bottom": (0, 0, -1),
}
SIDE_OF: Mapping[Relation, str] = {
    Relation.LEFT_OF: "left",
    Relation.RIGHT_OF: "right",
    Relation.FRONT_OF: "front",
    Relation.BEHIND: "back",
}
PLACES = frozenset({*SIDES, "middle"})
COLOURS = frozenset(_listed("black, white, red, green, blue, yellow, brown, gray, purple, pink"))
# "The box of butter" is the butter, but "the box" is whatever is called a box.
PACKAGING = frozenset(_listed("box, can, bottle, carton, jar, tin, pack, packet"))
# Words in the name of a region that say nothing about it.
REGION_WORDS = frozenset({"region", "contain"})

# What people call a kind of object besides the last word of its name, and how it looks.
OTHER_NAMES: Mapping[str, str] = {
    "cookie": "box",
    "cheese": "box",
    "wine_bottle": "wine",
    "bbq": "bbq",
    "moka": "moka",
    "stove": "knob",
    "microwave": "door",
    "ketchup": "bottle",
    "dressing": "bottle",
    "soup": "can",
    "milk": "carton",
    "juice": "carton",
    "cereal": "box",
    "can": "soda",
}
LOOKS: Mapping[str, str] = {"porcelain_mug": "white"}

# Things that may be asked for and be absent. Knowing them keeps "tomato sauce" from being taken
# for the only sauce in sight.
THINGS = frozenset(
    _listed(
        "alphabet, soup, tomato, sauce, bbq, salad, dressing, cream, cheese, butter, milk, orange, "
        "juice, ketchup, chocolate, pudding, cookie, bread, cereal, wine, bowl, plate, mug, "
        "ramekin, moka, pot, pan, book, cube, basket, tray, bin, rack, caddy, compartment, shelf, "
        "cabinet, drawer, stove, microwave, table"
    )
)
GRAMMAR = frozenset({*Verb, *Relation, "and", "it", "all", "not", "turn", "off"})
KNOWN = GRAMMAR | PLACES | COLOURS | PACKAGING | THINGS
