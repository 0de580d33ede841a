"""The tables about speech, which the terminal and the report share."""

from collections.abc import Iterator
from typing import NamedTuple

from orch.analyse.speech.attribution import Stage
from orch.analyse.speech.findings import PolicyFindings, SpeechFindings
from orch.analyse.speech.hearing import Edits
from orch.analyse.speech.scores import Rate, SpokenScore
from orch.analyse.speech.uncertainty import Change
from orch.plan.episodes import BLANK, TRUE_TEXT, WRONG
from orch.present.terminal import show, show_table
from orch.present.wording import (
    RATE_HEADERS,
    Table,
    percent,
    points,
    points_span,
    policy_name,
    rate_cells,
    span,
)
from orch.speech.tones import NOT_SPEECH, TONE

_WORDS_SHOWN = 10
_UNSPOKEN = {TRUE_TEXT: "true text", BLANK: "blank (control)", WRONG: "wrong (control)"}
_STAGES = (Stage.RECOGNITION, Stage.GROUNDING, Stage.POLICY)


class Noted(NamedTuple):
    table: Table
    note: str = ""


def show_speech(findings: SpeechFindings, everything: bool = False) -> None:
    for policy in findings.policies:
        show(heading(policy))
        show()
        more = detail_tables(policy, findings.reference) if everything else ()
        for table, note in (*main_tables(policy), *more):
            show_table(*table)
            if everything and note:
                show(f"{note}\n")
        for warning in warnings(policy):
            show(warning)
    for remark in remarks(findings):
        show(remark)


def heading(policy: PolicyFindings) -> str:
    shared = [
        f", {column} {getattr(policy.scores[0], column)}"
        for column in ("voice", "recogniser")
        if policy.scores and not _varies(policy, column)
    ]
    return policy_name(policy.policy, policy.privileged, True) + "".join(shared)


def warnings(policy: PolicyFindings) -> Iterator[str]:
    if policy.incomplete:
        bounds = "; ".join(f"{name} {span(each)}" for name, each in policy.incomplete.items())
        yield f"Incomplete. Counting errors and missing episodes either way, success is: {bounds}."
    if policy.ignores_language:
        yield (
            f"{policy.policy} often succeeds with a blank or wrong instruction. It makes little "
            "use of the words here, so a small loss to mishearing does not show that it is robust."
        )
    if any(score.voice == TONE for score in policy.scores):
        yield f"The tone voice is {NOT_SPEECH}."


def remarks(findings: SpeechFindings) -> Iterator[str]:
    if findings.unscored:
        yield f"{findings.unscored:,} planned episodes have no verdict, and no figure counts them."
    if (reuse := findings.reuse).reused_episodes:
        yield (
            f"{reuse.reused_episodes:,} of {reuse.episodes:,} episodes were reused, which saved "
            f"{reuse.reused_steps / max(reuse.steps, 1):.0%} of the simulation."
        )


def score_name(policy: PolicyFindings, score: SpokenScore) -> str:
    """Without what all of the policy's conditions share."""
    varying = [getattr(score, c) for c in ("voice", "recogniser") if _varies(policy, c)]
    return ", ".join([score.perturbation, *varying])


def main_tables(policy: PolicyFindings) -> list[Noted]:
    return [each for each in (_success(policy), _words(policy)) if each.table.rows]


def detail_tables(policy: PolicyFindings, reference: str) -> list[Noted]:
    tables = [
        _changes(policy),
        _recognition(policy),
        _understanding(policy, reference),
        _latency(policy),
        _recognisers(policy),
        _duels(policy),
        _worst(policy),
    ]
    return [each for each in tables if each.table.rows]


def _success(policy: PolicyFindings) -> Noted:
    rows = [[_UNSPOKEN[name], "", *_rate(rate), "", ""] for name, rate in policy.unspoken.items()]
    rows += [
        [
            score_name(policy, score),
            percent(score.wer.rate),
            *_rate(score.success),
            _points(score.change),
            " / ".join(str(score.lost_to[stage]) for stage in _STAGES),
        ]
        for score in policy.scores
    ]
    headers = ["condition", ">WER", *RATE_HEADERS, ">change", ">lost to"]
    title = "Success, and episodes lost to recognition / grounding / the policy"
    note = (
        "Change is in points against clean speech, and that of clean speech against the true "
        "text. Episodes that share an utterance count as one sample in the intervals."
    )
    return Noted(Table(title, headers, rows), note)


def _words(policy: PolicyFindings) -> Noted:
    rows = [
        [
            cost.word or "(made up)",
            f"{cost.episodes_lost:.1f}",
            f"{cost.misheard}/{cost.said}",
            ", ".join(heard or "(nothing)" for heard in cost.heard_as),
        ]
        for cost in policy.words[:_WORDS_SHOWN]
    ]
    headers = ["word", ">episodes lost", ">misheard", "heard as"]
    note = "An episode that recognition lost is shared equally among its misheard keywords."
    return Noted(Table("The words whose mishearing cost most", headers, rows), note)


def _changes(policy: PolicyFindings) -> Noted:
    rows = [
        [
            score_name(policy, s),
            percent(s.sound_changed),
            percent(s.text_changed),
            *_tested(s.change),
            _number(s.sensitivity, 2),
        ]
        for s in policy.scores
    ]
    headers = ["condition", ">sound changed", ">text changed", ">success", ">95% interval", ">p"]
    note = (
        "Paired by start and clustered by utterance; p is adjusted for the number of conditions. "
        "Sensitivity is points of success lost for each point of WER."
    )
    return Noted(Table("What each condition changed", [*headers, ">sensitivity"], rows), note)


def _recognition(policy: PolicyFindings) -> Noted:
    rows = [
        [
            score_name(policy, s),
            s.utterances,
            percent(s.wer.rate),
            span(s.wer_interval) if s.wer_interval else "-",
            _edits(s.wer),
            percent(s.cer.rate),
            _edits(s.cer),
        ]
        for s in policy.scores
    ]
    headers = ["condition", ">utterances", ">WER", ">95% interval", ">S/I/D", ">CER", ">S/I/D"]
    note = "Against the words as spoken. S/I/D counts substitutions, insertions and deletions."
    return Noted(Table("Recognition", headers, rows), note)


def _understanding(policy: PolicyFindings, reference: str) -> Noted:
    rows = [
        [score_name(policy, s), *map(percent, (s.keyword_recall, s.slot_f1, s.exact_match))]
        + [_number(value, 3) for value in (s.action_mse, s.action_dtw, *s.custom.values())]
        for s in policy.scores
    ]
    custom = policy.scores[0].custom if policy.scores else {}
    names = ["keyword recall", "slot F1", "exact match", "action MSE", "DTW", *custom]
    source = "the policy's own" if policy.reports_grounding else "cut from the text by rule"
    note = f"Slots are {source}. Actions are measured against {reference}."
    return Noted(Table("Meaning and actions", ["condition", *(f">{n}" for n in names)], rows), note)


def _latency(policy: PolicyFindings) -> Noted:
    rows = [
        [score_name(policy, s)]
        + [f"{ms:,.0f}" for ms in (s.latency.p50_ms, s.latency.p95_ms, s.latency.p99_ms)]
        + [_number(s.latency.real_time_factor, 2)]
        for s in policy.scores
    ]
    headers = ["condition", ">p50", ">p95", ">p99", ">real-time factor"]
    note = "A transcript from the cache keeps the time that it first took."
    return Noted(Table("Milliseconds to recognise an utterance", headers, rows), note)


def _recognisers(policy: PolicyFindings) -> Noted:
    rows = [
        [each.recogniser, percent(each.clean.rate)]
        + [_number(drop and 100 * drop, 1) for drop in (each.mean_drop, each.max_drop)]
        for each in policy.recognisers
    ]
    headers = ["recogniser", ">clean success", ">mean drop", ">largest drop"]
    return Noted(Table("Points lost to perturbations", headers, rows))


def _duels(policy: PolicyFindings) -> Noted:
    rows = [
        [
            f"{duel.second} - {duel.first}",
            duel.perturbation,
            *_tested(duel.wer),
            *_tested(duel.success),
        ]
        for duel in policy.duels
    ]
    tested = [">95% interval", ">p"]
    headers = ["recognisers", "condition", ">WER", *tested, ">success", *tested]
    return Noted(Table("Recogniser against recogniser, in points", headers, rows))


def _worst(policy: PolicyFindings) -> Noted:
    rows = [[group.by, group.name, *_rate(group.success)] for group in policy.worst]
    return Noted(Table("Worst groups", ["by", "group", *RATE_HEADERS], rows))


def _varies(policy: PolicyFindings, column: str) -> bool:
    return len({getattr(score, column) for score in policy.scores}) > 1


def _rate(rate: Rate) -> list[str]:
    return rate_cells(rate.successes, rate.episodes, rate.interval)


def _edits(edits: Edits) -> str:
    return f"{edits.substitutions}/{edits.insertions}/{edits.deletions}"


def _number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _points(change: Change | None) -> str:
    return "-" if change is None else points(change.difference)


def _tested(change: Change | None) -> list[str]:
    if change is None:
        return ["-"] * 3
    interval = points_span(change.interval) if change.interval else "-"
    return [_points(change), interval, f"{change.p_value:.3f}".replace("0.000", "<0.001")]
