import pytest

from orch_scripted.language.entities import entities
from orch_scripted.language.grounding import MAX_CHARACTERS, ground
from orch_scripted.language.reference import UngroundedError
from tests.services.policy_scripted.kitchen import Kitchen, crowded

THINGS = entities(crowded().world())
MILK_IN_BASKET = ["place milk_1 basket_1 in"]
TOP_DRAWER = "wooden_cabinet_1_top_region"


def steps(text, things=THINGS, **options):
    logged = [step.logged() for step in ground(text, things, **options)]
    return [" ".join(filter(None, step.values())) for step in logged]


@pytest.mark.parametrize(
    ("phrase", "number"),
    [
        ("between the plate and the ramekin", 1),
        ("next to the plate", 1),
        ("next to the ramekin", 2),
        ("to the right of the ramekin", 2),
        ("on the right", 2),
        ("on the wooden cabinet", 3),
        ("in the top drawer of the wooden cabinet", 4),
        ("on the stove", 5),
        ("at the back", 5),
        ("on the cookie box", 6),
        ("from table center", 7),
    ],
)
def test_a_spatial_phrase_picks_out_one_of_many_bowls(phrase, number):
    expected = [f"place akita_black_bowl_{number} plate_1 on"]
    assert steps(f"pick up the black bowl {phrase} and place it on the plate") == expected
    assert steps(f"put the bowl {phrase} on the plate") == expected


def test_a_phrase_follows_the_scene_and_not_the_names():
    for left, right in [("plate_1", "plate_2"), ("plate_2", "plate_1")]:
        kitchen = Kitchen().add("milk_1", (0, 0, 0), (0.02, 0.02, 0.05))
        for name, y in [(left, -0.3), (right, 0.3)]:
            kitchen.add(name, (0, y, 0), (0.07, 0.07, 0.01))
        things = entities(kitchen.world())
        assert steps("put the milk on the left plate", things) == [f"place milk_1 {left} on"]


@pytest.mark.parametrize(
    "text",
    [
        "pick up the milk and place it in the basket",
        "PICK UP THE MILK, AND PLACE IT IN THE BASKET!",
        "um, could you please, uh, put the milk in the basket? Thanks.",
        "pick pick up the the milk and place it and place it in the b- basket",
        "grab the carton of milk, then drop it into the basket",
        "take the milk to the basket",
        "move the milk over to the basket for me",
        "lift the milk off the table and put the milk inside the basket",
        "in the basket, put the milk",
        "\ufeffput\u00a0the\tmilk in the basket\r\n",
    ],
)
def test_ways_to_say_one_thing(text):
    assert steps(text) == MILK_IN_BASKET


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lift the milk", ["pick milk_1"]),
        ("pull the top drawer open", [f"open {TOP_DRAWER}"]),
        ("open the drawer at the top of the cabinet", [f"open {TOP_DRAWER}"]),
        ("push the cabinet's top drawer shut", [f"close {TOP_DRAWER}"]),
        ("switch the burner off", ["turn_off flat_stove_1"]),
        ("push the plate to the front of the stove", ["push plate_1 flat_stove_1 front_of"]),
        ("put the butter to the right of the plate", ["place butter_1 plate_1 right_of"]),
        (
            "open the top drawer and put the milk inside",
            [f"open {TOP_DRAWER}", f"place milk_1 {TOP_DRAWER} in"],
        ),
        (
            "put the milk in the top drawer of the cabinet and close it",
            [f"place milk_1 {TOP_DRAWER} in", f"close {TOP_DRAWER}"],
        ),
        (
            "turn on the stove and put the milk on it",
            ["turn_on flat_stove_1", "place milk_1 flat_stove_1 on"],
        ),
        (
            "put both moka pots on the stove",
            ["place moka_pot_1 flat_stove_1 on", "place moka_pot_2 flat_stove_1 on"],
        ),
        (
            "put the milk, butter and ketchup in the basket",
            [f"place {name}_1 basket_1 in" for name in ("milk", "butter", "ketchup")],
        ),
        (
            "put the white mug on the plate and the yellow and white mug on the stove",
            ["place porcelain_mug_1 plate_1 on", "place white_yellow_mug_1 flat_stove_1 on"],
        ),
    ],
)
def test_verbs_and_instructions_of_several_parts(text, expected):
    assert steps(text) == expected


@pytest.mark.parametrize("sound_alike", [False, True])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("  ", "blank"),
        ("I'm sorry.", "no known verb"),
        ("put the giraffe on the plate", "nothing in the scene is 'giraffe'"),
        ("put the bbq sauce in the basket", "nothing in the scene is 'bbq sauce'"),
        ("put the red bowl on the plate", "nothing in the scene"),
        ("put the bowl on the plate", "could be"),
        ("open the drawer", "could be"),
        ("put the milk", "no destination"),
        ("put it on the plate", "'it'"),
        ("put the stove on the plate", "cannot be moved"),
        ("open the stove", "no one part to open"),
        ("put the plate on the plate", "cannot put"),
        ("don't put the milk in the basket", "negation"),
        ("put the milk in the basket and open the microwave", "nothing in the scene"),
        ("x" * (MAX_CHARACTERS + 1), "characters long"),
        ("put " + "the milk on the plate by the bowl in the basket " * 8, "words long"),
    ],
)
def test_what_cannot_be_grounded_is_refused_with_the_reason(text, reason, sound_alike):
    with pytest.raises(UngroundedError, match=reason):
        steps(text, sound_alike=sound_alike)


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("pick up the catch up", "pick up the ketchup"),
        ("pick up the tomato source", "pick up the tomato sauce"),
        ("pick up the alpharbet suit", "pick up the alphabet soup"),
        ("pick up the white mud", "pick up the white mug"),
        ("pick up the ball next to the rinkin", "pick up the bowl next to the ramekin"),
        ("but the milk in the mask it", "put the milk in the basket"),
    ],
)
def test_words_that_sound_alike_count_only_with_the_option(heard, meant):
    assert steps(heard, sound_alike=True) == steps(meant)
    with pytest.raises(UngroundedError):
        steps(heard)


def test_regions_drawn_on_the_table_are_not_seen():
    kitchen = Kitchen().region("table_target_region", "table", (0, 0, 0.05), (0.1, 0.1, 0.005))
    assert [item.regions for item in kitchen.world().items] == [[]]
