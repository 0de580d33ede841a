"""Every metric of one policy under one condition."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from orch.analyse.paired import Interval
from orch.analyse.speech import hearing
from orch.analyse.speech.attribution import Stage, blame
from orch.analyse.speech.hearing import Edits
from orch.analyse.speech.motion import Distance
from orch.analyse.speech.slots import Grounding, literal_grounding, slot_f1
from orch.analyse.speech.trials import Start, Trial
from orch.analyse.speech.uncertainty import (
    Change,
    Pairs,
    success_change,
    success_interval,
    wer_interval,
)
from orch_common.errors import BadInputError, describe_error

# A user's metric gives a number for an episode, or None. Conditions show the mean.
Metric = Callable[[Trial], float | None]
ByStart = Mapping[Start, Trial]


@dataclass(frozen=True)
class Rate:
    successes: int
    episodes: int
    rate: float
    interval: Interval

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Rate":
        successes = sum(trial.success for trial in trials)
        return cls(successes, len(trials), successes / len(trials), success_interval(trials))


@dataclass(frozen=True)
class RecognitionTime:
    p50_ms: float
    p95_ms: float
    p99_ms: float
    real_time_factor: float | None


@dataclass(frozen=True)
class SpokenScore:
    condition: str
    perturbation: str
    voice: str
    accent: str | None
    recogniser: str
    utterances: int
    success: Rate
    # Against clean speech by the same voice and recogniser; clean speech against the true text.
    change: Change | None
    lost_to: Mapping[Stage, int]
    # Shares of episodes whose sound, and whose text as sent, are not those of the same baseline.
    sound_changed: float
    text_changed: float | None
    wer: Edits
    wer_interval: Interval | None
    cer: Edits
    keyword_recall: float
    slot_f1: float | None
    exact_match: float | None
    # Points of success lost for each point that the word error rate rose; None if it did not.
    sensitivity: float | None
    action_mse: float | None
    action_dtw: float | None
    latency: RecognitionTime
    custom: Mapping[str, float | None]


@dataclass(frozen=True)
class Scorer:
    """For one policy."""

    true_text: ByStart
    distances: Mapping[str, Distance]
    metrics: Mapping[str, Metric]

    def stage(self, trial: Trial) -> Stage | None:
        return blame(trial, self.true_text.get(trial.start))

    def score(self, trials: Sequence[Trial], baseline: ByStart) -> SpokenScore:
        first, pairs = trials[0], paired(baseline, trials)
        meanings = [_meanings(*pair) for pair in paired(self.true_text, trials)]
        meanings = [pair for pair in meanings if pair[0]]
        moves = [self.distances[t.episode_id] for t in trials if t.episode_id in self.distances]
        stages = Counter(map(self.stage, trials))
        return SpokenScore(
            condition=first.condition,
            perturbation=first.perturbation or "",
            voice=first.voice or "",
            accent=first.accent,
            recogniser=first.recogniser or "",
            utterances=len({trial.cluster for trial in trials}),
            success=Rate.of(trials),
            change=success_change(pairs) if pairs else None,
            lost_to={stage: stages[stage] for stage in Stage},
            sound_changed=fmean(bool(trial.utterance_changed) for trial in trials),
            text_changed=_mean(base.instruction != trial.instruction for base, trial in pairs),
            wer=_word_errors(trials),
            wer_interval=wer_interval(trials),
            cer=hearing.pooled(hearing.character_edits(*t.said_and_heard) for t in trials),
            keyword_recall=fmean(
                hearing.keyword_recall(trial.true_instruction, trial.instruction)
                for trial in trials
            ),
            slot_f1=slot_f1(meanings),
            exact_match=_mean(true == found for true, found in meanings),
            sensitivity=_sensitivity(pairs),
            action_mse=_mean(move.mse for move in moves),
            action_dtw=_mean(move.dtw for move in moves),
            latency=_recognition_time(trials),
            custom={name: _custom(name, metric, trials) for name, metric in self.metrics.items()},
        )


def paired(baseline: ByStart, trials: Iterable[Trial]) -> Pairs:
    return [(baseline[trial.start], trial) for trial in trials if trial.start in baseline]


def _mean(values: Iterable[float | None]) -> float | None:
    numbers = [value for value in values if value is not None and math.isfinite(value)]
    return fmean(numbers) if numbers else None


def _meanings(control: Trial, trial: Trial) -> tuple[Grounding, Grounding]:
    if control.grounding is not None:
        return control.grounding, trial.grounding or ()
    return literal_grounding(control.instruction), literal_grounding(trial.instruction)


def _word_errors(trials: Iterable[Trial]) -> Edits:
    return hearing.pooled(hearing.word_edits(*trial.said_and_heard) for trial in trials)


def _sensitivity(pairs: Pairs) -> float | None:
    rise = _word_errors(t for _, t in pairs).rate - _word_errors(base for base, _ in pairs).rate
    return fmean(base.success - t.success for base, t in pairs) / rise if rise > 0 else None


def _recognition_time(trials: Sequence[Trial]) -> RecognitionTime:
    once_each = {trial.utterance: trial for trial in trials}.values()
    times_ms = [trial.recognition_ms or 0.0 for trial in once_each]
    heard_s = sum(trial.utterance_s or 0.0 for trial in once_each)
    p50, p95, p99 = np.percentile(times_ms, [50, 95, 99]).tolist()
    return RecognitionTime(p50, p95, p99, sum(times_ms) / 1e3 / heard_s if heard_s else None)


def _custom(name: str, metric: Metric, trials: Sequence[Trial]) -> float | None:
    try:
        return _mean(map(metric, trials))
    except Exception as error:
        raise BadInputError(f"The metric {name} failed: {describe_error(error)}") from error
