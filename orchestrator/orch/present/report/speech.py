"""The report's section on speech: the noise ladder, the tables, and each utterance to listen to."""

import itertools
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from orch.analyse.speech.attribution import Stage
from orch.analyse.speech.findings import PolicyFindings, SpeechFindings, analyse
from orch.analyse.speech.hearing import Aligned, align
from orch.analyse.speech.scores import SpokenScore
from orch.analyse.speech.trials import Trial
from orch.present import speech as tables
from orch.present.report.markup import html_table, render
from orch.present.report.media import Media
from orch.present.report.page import Section
from orch.present.report.plots import SHARE, Axis, Point, Series, line_chart
from orch.present.report.text import markdown_table, markdown_text
from orch.speech import SECTION, audio_file
from orch.speech.controls import CLEAN
from orch.store.reader import Run
from orch_common.disk import writing

# Over all conditions of a policy; each shows its costliest, and never fewer than the second number.
_MAX_UTTERANCES, _MIN_FOR_A_CONDITION = 1500, 10
# How far to the left of the faintest noise clean speech is drawn.
_CLEAN_GAP_DB = 10


class _Sample(NamedTuple):
    url: str | None
    words: Sequence[Aligned]
    trial: Trial
    successes: int
    episodes: int
    stages: Mapping[Stage, int]


class _Listing(NamedTuple):
    name: str
    samples: Sequence[_Sample]
    utterances: int


def speech_section(run: Run, demonstrations: Sequence[Run], media: Media | None) -> Section:
    findings = analyse(run, demonstrations or None)
    html = render(
        "speech.html",
        policies=[_view(run, findings, policy, media) for policy in findings.policies],
        remarks=list(tables.remarks(findings)),
        table=html_table,
    )
    return Section(
        "speech", "Speech", 5, html, "\n\n".join(_markdown(findings)), findings.to_dict()
    )


def _view(
    run: Run, findings: SpeechFindings, policy: PolicyFindings, media: Media | None
) -> dict[str, object]:
    return {
        "heading": tables.heading(policy),
        "warnings": list(tables.warnings(policy)),
        "lost": Counter(policy.stages.values()),
        "charts": _ladder_charts(policy, run.manifest.sections[SECTION]),
        "main": tables.main_tables(policy),
        "details": tables.detail_tables(policy, findings.reference),
        "listings": list(_listings(run, findings, policy, media)),
    }


def _markdown(findings: SpeechFindings) -> Iterator[str]:
    for policy in findings.policies:
        yield f"### {markdown_text(tables.heading(policy))}"
        yield from map(markdown_text, tables.warnings(policy))
        more = tables.detail_tables(policy, findings.reference)
        for table, note in (*tables.main_tables(policy), *more):
            yield f"**{markdown_text(table.title)}**"
            yield markdown_table(table.headers, table.rows)
            yield from map(markdown_text, filter(None, [note]))
    yield from map(markdown_text, tables.remarks(findings))


def _ladder_charts(policy: PolicyFindings, record: Mapping[str, Any]) -> dict[str, Markup]:
    if not (ladders := _ladders(policy, record)):
        return {}
    levels = sorted({level for rungs in ladders.values() for level in rungs if level is not None})
    clean_db = levels[-1] + _CLEAN_GAP_DB
    ticks = [(clean_db, CLEAN), *((level, f"{level:g}") for level in levels)]
    across = Axis("signal-to-noise ratio, dB", (clean_db, levels[0]), ticks=ticks)
    success, errors = [], []
    for name, rungs in ladders.items():
        placed = {clean_db if level is None else level: score for level, score in rungs.items()}
        ordered = sorted(placed.items())
        success.append(
            Series(name, [Point(x, s.success.rate, s.success.interval) for x, s in ordered])
        )
        errors.append(Series(name, [Point(x, s.wer.rate, s.wer_interval) for x, s in ordered]))
    top = max(1.0, *(point.y for each in errors for point in each.points))
    return {
        "Success against noise": line_chart(success, across, SHARE),
        "Word error rate against noise": line_chart(
            errors, across, Axis(limits=(0.0, top), format=SHARE.format)
        ),
    }


def _ladders(
    policy: PolicyFindings, record: Mapping[str, Any]
) -> dict[str, dict[float | None, SpokenScore]]:
    """Conditions that differ only in their one level of noise. Level None is clean speech."""
    clean = {(s.voice, s.recogniser): s for s in policy.scores if s.perturbation == CLEAN}
    ladders: dict[tuple[str, str, str], dict[float | None, SpokenScore]] = defaultdict(dict)
    for score in policy.scores:
        chain = record[f"perturbation {score.perturbation}"]
        noises = [step for step in chain if step["step"] == "additive_noise"]
        if len(noises) == 1:
            rungs = ladders["+".join(map(_without_level, chain)), score.voice, score.recogniser]
            rungs[noises[0]["snr_db"]] = score
            if len(chain) == 1 and (score.voice, score.recogniser) in clean:
                rungs[None] = clean[score.voice, score.recogniser]
    return {", ".join(key): rungs for key, rungs in ladders.items()}


def _without_level(step: Mapping[str, Any]) -> str:
    if step["step"] == "additive_noise":
        return f"{step['noise']} noise"
    options = [f"{k}={v}" for k, v in step.items() if k not in ("step", "digest") and v is not None]
    return " ".join([step["step"], *options])


def _listings(
    run: Run, findings: SpeechFindings, policy: PolicyFindings, media: Media | None
) -> Iterator[_Listing]:
    shared: dict[str, dict[object, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in findings.trials:
        if trial.policy == policy.policy:
            shared[trial.condition][trial.cluster].append(trial)
    shown = max(_MAX_UTTERANCES // max(len(policy.scores), 1), _MIN_FOR_A_CONDITION)
    for score in policy.scores:
        groups = sorted(shared[score.condition].values(), key=lambda each: _harm(policy, each))
        samples = [_sample(run, policy, each, media) for each in itertools.islice(groups, shown)]
        yield _Listing(tables.score_name(policy, score), samples, len(groups))


def _harm(policy: PolicyFindings, trials: Sequence[Trial]) -> tuple[int, int]:
    stages = [policy.stages.get(trial.episode_id) for trial in trials]
    return -stages.count(Stage.RECOGNITION), stages.count(None)


def _sample(
    run: Run, policy: PolicyFindings, trials: Sequence[Trial], media: Media | None
) -> _Sample:
    lost = [trial for trial in trials if not trial.success]
    trial = (lost or trials)[0]
    stages = Counter(policy.stages[each.episode_id] for each in lost)
    url = _published(run, trial.utterance or "", media)
    words = align(*trial.said_and_heard)
    return _Sample(url, words, trial, len(trials) - len(lost), len(trials), stages)


def _published(run: Run, utterance: str, media: Media | None) -> str | None:
    """A run from somebody else must not be able to name, or link to, other files."""
    source = run.path / audio_file(utterance)
    if media is None or not utterance.isalnum() or source.is_symlink() or not source.is_file():
        return None
    with writing(copy := media.path(utterance, ".wav")):
        return media.url(shutil.copyfile(source, copy))
