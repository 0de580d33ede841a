"""A whole sweep with speech: each policy's scores, and what follows from them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from statistics import fmean
from typing import Any

from orch.analyse.grouping import grouped
from orch.analyse.paired import Interval, holm
from orch.analyse.rates import Score, summarise, total
from orch.analyse.speech.attribution import Stage, WordCost, word_costs
from orch.analyse.speech.motion import Distance, Reference, distances
from orch.analyse.speech.scores import Metric, Rate, Scorer, SpokenScore, paired
from orch.analyse.speech.trials import Start, Trial, read_trials
from orch.analyse.speech.uncertainty import Change, success_change, wer_change
from orch.extras import require_extra
from orch.plan.episodes import CONTROLS, TRUE_TEXT
from orch.speech import SECTION, plugins
from orch.speech.controls import CLEAN, UNSPOKEN, condition_name
from orch.store.reader import Run
from orch_common.errors import BadInputError

# A policy that keeps this share of its success without the right words is hardly using them.
_DEAF_SHARE = 0.5

ByCondition = Mapping[str, Mapping[Start, Trial]]


@dataclass(frozen=True)
class Robustness:
    """Success lost against clean speech, over all perturbations and voices."""

    recogniser: str
    clean: Rate
    mean_drop: float | None
    max_drop: float | None


@dataclass(frozen=True)
class WorstGroup:
    by: str
    name: str
    success: Rate


@dataclass(frozen=True)
class Duel:
    """Two recognisers on the same sound. Changes are the second's figure minus the first's."""

    first: str
    second: str
    perturbation: str
    wer: Change
    success: Change


@dataclass(frozen=True)
class PolicyFindings:
    policy: str
    privileged: bool
    # The true text and the controls.
    unspoken: Mapping[str, Rate]
    # By condition, where episodes are errors or missing: the rate with those counted either way.
    incomplete: Mapping[str, Interval]
    ignores_language: bool
    reports_grounding: bool
    scores: Sequence[SpokenScore]
    # Best first.
    recognisers: Sequence[Robustness]
    worst: Sequence[WorstGroup]
    duels: Sequence[Duel]
    words: Sequence[WordCost]
    # Of each spoken episode that failed, by its id.
    stages: Mapping[str, Stage]


@dataclass(frozen=True)
class Reuse:
    episodes: int
    reused_episodes: int
    steps: int
    reused_steps: int


@dataclass(frozen=True)
class SpeechFindings:
    policies: Sequence[PolicyFindings]
    # Whose actions the distances are from.
    reference: str
    # Planned episodes that are missing, or have no verdict. No figure counts them.
    unscored: int
    reuse: Reuse
    trials: Sequence[Trial]

    def to_dict(self) -> dict[str, Any]:
        found = asdict(replace(self, trials=()))
        del found["trials"]
        for policy, stored in zip(self.policies, found["policies"], strict=True):
            for score, fields in zip(policy.scores, stored["scores"], strict=True):
                fields |= {"wer": score.wer.to_dict(), "cer": score.cer.to_dict()}
        return found


def analyse(run: Run, reference: Reference = None) -> SpeechFindings:
    plan = run.manifest.plan
    if SECTION not in run.manifest.sections or plan is None:
        raise BadInputError(f"{run.path} has no speech. Run `orch sweep` with --speech.")
    require_extra("speech", "Speech")
    trials = sorted(read_trials(run), key=lambda trial: (trial.start, trial.episode_id))
    table: dict[str, dict[str, dict[Start, Trial]]] = {
        policy: {condition: {} for condition in plan.conditions} for policy in plan.policies
    }
    for trial in trials:
        table[trial.policy][trial.condition][trial.start] = trial
    moves = distances(run, reference)
    metrics = {name: plugins.load(entry) for name, entry in plugins.registered("metrics").items()}
    unscored = plan.size - len(trials)
    scores = grouped(summarise(run).scores if unscored else (), lambda score: score.policy)
    policies = [
        _policy(run, name, own, moves, metrics, _bounds(scores[name]))
        for name, own in table.items()
    ]
    return SpeechFindings(policies, _title(reference), unscored, _reuse(trials), trials)


def _policy(
    run: Run,
    policy: str,
    table: ByCondition,
    moves: Mapping[str, Distance],
    metrics: Mapping[str, Metric],
    incomplete: Mapping[str, Interval],
) -> PolicyFindings:
    scorer = Scorer(table[TRUE_TEXT], moves, metrics)
    groups = [list(each.values()) for name, each in table.items() if each and name not in UNSPOKEN]
    spoken = [trial for group in groups for trial in group]
    scores = _adjusted([scorer.score(group, table[_baseline(group[0])]) for group in groups])
    unspoken = {name: Rate.of(list(table[name].values())) for name in UNSPOKEN if table[name]}
    judged = [(trial, scorer.stage(trial)) for trial in spoken]
    return PolicyFindings(
        policy=policy,
        privileged=run.manifest.policy_description(policy).privileged,
        unspoken=unspoken,
        incomplete=incomplete,
        ignores_language=_ignores_language(unspoken),
        reports_grounding=any(t.grounding is not None for t in table[TRUE_TEXT].values()),
        scores=scores,
        recognisers=_ranked(list(_robustness(spoken, scores))),
        worst=list(_worst_groups(spoken)),
        duels=list(_duels(table, spoken)),
        words=word_costs(judged),
        stages={trial.episode_id: stage for trial, stage in judged if stage},
    )


def _bounds(scores: Sequence[Score]) -> dict[str, Interval]:
    by_condition = grouped(scores, lambda score: score.condition)
    tallies = {name: total(score.tally for score in own) for name, own in by_condition.items()}
    return {name: each.bounds for name, each in tallies.items() if each.errors or each.missing}


def _baseline(trial: Trial) -> str:
    clean = condition_name(CLEAN, trial.voice or "", trial.recogniser or "")
    return TRUE_TEXT if trial.condition == clean else clean


def _adjusted(scores: Sequence[SpokenScore]) -> list[SpokenScore]:
    """Many conditions are many chances of a false alarm."""
    p_values = holm([score.change.p_value if score.change else 1.0 for score in scores])
    return [
        replace(score, change=score.change and replace(score.change, p_value=p_value))
        for score, p_value in zip(scores, p_values, strict=True)
    ]


def _ignores_language(rates: Mapping[str, Rate]) -> bool:
    told = rates[TRUE_TEXT].rate if TRUE_TEXT in rates else 0.0
    return told > 0 and any(rates[c].rate >= _DEAF_SHARE * told for c in CONTROLS if c in rates)


def _by(column: str, trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    groups = grouped(trials, attrgetter(column))
    groups.pop(None, None)
    return groups


def _robustness(spoken: Sequence[Trial], scores: Sequence[SpokenScore]) -> Iterator[Robustness]:
    for recogniser, clean in _by("recogniser", _by("perturbation", spoken)[CLEAN]).items():
        drops = [
            0.0 - score.change.difference
            for score in scores
            if score.change and score.recogniser == recogniser and score.perturbation != CLEAN
        ]
        mean = fmean(drops) if drops else None
        yield Robustness(recogniser, Rate.of(clean), mean, max(drops, default=None))


def _ranked(entries: Sequence[Robustness]) -> list[Robustness]:
    return sorted(entries, key=lambda e: (-e.clean.rate, e.mean_drop or 0.0, e.recogniser))


def _worst_groups(spoken: Sequence[Trial]) -> Iterator[WorstGroup]:
    for column in ("perturbation", "voice", "accent"):
        if len(groups := _by(column, spoken)) > 1:
            name = min(groups, key=lambda name: fmean(trial.success for trial in groups[name]))
            yield WorstGroup(column, name, Rate.of(groups[name]))


def _duels(table: ByCondition, spoken: Sequence[Trial]) -> Iterator[Duel]:
    for first, second in itertools.combinations(_by("recogniser", spoken), 2):
        theirs = _by("recogniser", spoken)[second]
        for perturbation, trials in _by("perturbation", theirs).items():
            pairs = [
                pair
                for voice, own in _by("voice", trials).items()
                for pair in paired(table[condition_name(perturbation, voice, first)], own)
            ]
            if pairs:
                yield Duel(first, second, perturbation, wer_change(pairs), success_change(pairs))


def _reuse(trials: Sequence[Trial]) -> Reuse:
    steps = [trial.num_steps for trial in trials]
    spared = [trial.num_steps for trial in trials if trial.reused_from]
    return Reuse(len(steps), len(spared), sum(steps), sum(spared))


def _title(reference: Reference) -> str:
    if reference is None or isinstance(reference, str):
        return f"{reference or 'the same policy'} with the true text"
    return f"the demonstrations in {', '.join(str(each.path) for each in reference)}"
