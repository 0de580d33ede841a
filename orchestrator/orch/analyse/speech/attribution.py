"""Which stage lost an episode, and which words' mishearing cost most."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from orch.analyse.speech.hearing import align
from orch.analyse.speech.trials import Trial
from orch.speech.words import is_keyword, words

_HEARD_AS_KEPT = 5


class Stage(StrEnum):
    RECOGNITION = "recognition"
    GROUNDING = "grounding"
    POLICY = "policy"
    # Its start has no scored episode with the true text to set it against.
    UNKNOWN = "unknown"


def blame(trial: Trial, control: Trial | None) -> Stage | None:
    """`control` is the same policy from the same start, given the true text."""
    if trial.success:
        return None
    if control is None:
        return Stage.UNKNOWN
    if not control.success:
        return Stage.GROUNDING if control.grounding == () else Stage.POLICY
    understood_alike = trial.grounding is not None and trial.grounding == control.grounding
    if understood_alike or trial.instruction == control.instruction:
        return Stage.POLICY
    said, heard = trial.said_and_heard
    came_through = _gist(heard) in (_gist(said), _gist(trial.true_instruction))
    return Stage.GROUNDING if came_through else Stage.RECOGNITION


def _gist(text: str) -> list[str]:
    """Its keywords in order, with stammers taken out."""
    return [word for word, _ in itertools.groupby(filter(is_keyword, words(text)))]


@dataclass(frozen=True)
class WordCost:
    # Empty for words that the recogniser made up.
    word: str
    # In episodes.
    said: int
    misheard: int
    # Each episode that recognition lost is shared among its misheard keywords.
    episodes_lost: float
    # Most often first; empty where it was dropped.
    heard_as: tuple[str, ...]


def word_costs(judged: Iterable[tuple[Trial, Stage | None]]) -> list[WordCost]:
    """The costliest first."""
    said: Counter[str] = Counter()
    misheard: Counter[str] = Counter()
    lost: dict[str, float] = defaultdict(float)
    heard_as: dict[str, Counter[str]] = defaultdict(Counter)
    for trial, stage in judged:
        said.update({"", *words(trial.spoken_text or "")})
        mistakes = _mistakes(*trial.said_and_heard)
        misheard.update(mistakes.keys())
        for word, heard in mistakes.items():
            heard_as[word][heard] += 1
            lost[word] += (stage is Stage.RECOGNITION) / len(mistakes)
    costs = [
        WordCost(word, said[word], count, lost[word], _commonest(heard_as[word]))
        for word, count in misheard.items()
    ]
    return sorted(
        costs, key=lambda cost: (-round(cost.episodes_lost, 9), -cost.misheard, cost.word)
    )


def _mistakes(said: str, heard: str) -> dict[str, str]:
    """Made-up keywords count only where no keyword was misheard."""
    wrong = [pair for pair in align(said, heard) if pair.said != pair.heard]
    misheard = {pair.said: pair.heard for pair in wrong if pair.said and is_keyword(pair.said)}
    made_up = " ".join(pair.heard for pair in wrong if pair.heard and is_keyword(pair.heard))
    return {"": made_up} if made_up and not misheard else misheard


def _commonest(counts: Counter[str]) -> tuple[str, ...]:
    return tuple(sorted(counts, key=lambda word: (-counts[word], word))[:_HEARD_AS_KEPT])
