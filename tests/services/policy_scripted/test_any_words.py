import random
import time
from contextlib import suppress

from orch_scripted.language import lexicon
from orch_scripted.language.entities import entities
from orch_scripted.language.grounding import ground
from orch_scripted.language.reference import UngroundedError
from tests.services.policy_scripted.kitchen import crowded

THINGS = entities(crowded().world())
PHRASES = ["put the milk", "pick up", "it", "on the plate", "in the basket", "and", "the butter"]
PHRASES += ["open", "the top drawer", "between", "turn", "all", "é", "'s", "7", ""]


def test_any_words_are_carried_out_or_refused(count=500):
    draw, understood = random.Random(0), 0
    for _ in range(count):
        pools = draw.choices([PHRASES, sorted(lexicon.KNOWN)], [3, 1], k=draw.randrange(12))
        text = " ".join(map(draw.choice, pools))
        with suppress(UngroundedError):
            steps = ground(text, THINGS, sound_alike=True)
            assert steps and all(step.target is not step.destination for step in steps), text
            understood += 1
    assert understood


def test_the_most_ambiguous_clause_is_refused_quickly():
    began = time.process_time()
    with suppress(UngroundedError):
        ground("put " + "milk on plate and butter in basket and " * 4 + "milk near zebra", THINGS)
    assert time.process_time() - began < 2
