"""The entries of a scenario report. Their keys are those of the output files."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from orch.analyse.divergence import ENDED
from orch.analyse.grouping import grouped
from orch.analyse.rates import Tally
from orch.analyse.steplog import StepRecord
from orch.sdk.episodes import EpisodeResult
from orch.sdk.scenarios import split_tags

Entry = dict[str, Any]
Episodes = Sequence[EpisodeResult]

# A log up to this long is read once and kept while its entry is made.
_SHORT_LOG = 1000


def by_policy(episodes: Episodes, figure: Callable[[Episodes], Any]) -> dict[str, Any]:
    groups = grouped(episodes, lambda episode: episode.policy_version)
    return {policy: figure(its) for policy, its in groups.items()}


def summary(episodes: Episodes) -> Entry:
    outcomes = Counter(episode.success for episode in episodes)
    tally = Tally(outcomes[True], outcomes[False], outcomes[None])
    steps = [episode.steps for episode in episodes if episode.error is None]
    entry = {
        "success_rate": None if tally.rate is None else round(tally.rate, 3),
        "failure_count": tally.failures,
        "collision_count": sum(episode.collision_count for episode in episodes),
        "stuck_count": sum(episode.stuck_count for episode in episodes),
        "unsafe_action_count": sum(episode.unsafe_action_count for episode in episodes),
        "average_steps": round(sum(steps) / len(steps), 2) if steps else None,
    }
    bounds = [round(bound, 3) for bound in tally.bounds]
    return entry | (
        {"error_count": tally.errors, "success_rate_bounds": bounds} if tally.errors else {}
    )


def grouped_summaries(episodes: Episodes) -> dict[str, Entry]:
    groups = defaultdict(list)
    for episode in episodes:
        metadata = episode.scenario_metadata
        names = [metadata.get("scenario_type"), *split_tags(metadata.get("tags"))]
        for group in dict.fromkeys(str(name) for name in names if name not in (None, "")):
            groups[group].append(episode)
    return {group: by_policy(members, summary) for group, members in groups.items()}


def outcome_counts(episodes: Episodes) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for episode in episodes:
        counts.update(episode.digest["outcomes"])
    return dict(counts)


def failure_counts(episodes: Episodes) -> dict[str, int]:
    """Steps with each of the environment's labels, and episodes by their first broken rule."""
    counts: Counter[str] = Counter()
    for episode in episodes:
        by_rule = {episode.failure_label: 1} if episode.failure_label else {}
        counts.update(by_rule | episode.digest["failures"])
    return dict(counts)


def metric_summary(episodes: Episodes) -> dict[str, Entry]:
    parts = defaultdict(list)
    for episode in episodes:
        for name, metric in episode.digest["metrics"].items():
            parts[name].append(metric)
    return {name: _pooled(metrics) for name, metrics in parts.items()}


def _pooled(metrics: list[Entry]) -> Entry:
    """NaN values are left out, and what is not finite is None."""
    counted = [each for each in metrics if each["count"]]

    def column(key: str, missing: float) -> list[float]:
        return [missing if each[key] is None else each[key] for each in counted] or [math.nan]

    figures = {
        "min": min(column("min", -math.inf)),
        "max": max(column("max", math.inf)),
        "avg": sum(column("total", math.nan)) / sum(column("count", math.nan)),
        "last": metrics[-1]["last"],
    }
    finite = {key: x for key, x in figures.items() if x is not None and math.isfinite(x)}
    return {key: round(finite[key], 4) if key in finite else None for key in figures}


def regression(base: EpisodeResult, candidate: EpisodeResult) -> Entry:
    keys = ("failure_label", "terminal_outcome", "first_failure_step")
    return _pair(base, candidate) | {key: getattr(candidate, key) for key in keys}


def improvement(base: EpisodeResult, candidate: EpisodeResult) -> Entry:
    keys = ("failure_label", "first_failure_step")
    return _pair(base, candidate) | {f"baseline_{key}": getattr(base, key) for key in keys}


def divergence(base: EpisodeResult, candidate: EpisodeResult, step: int) -> Entry:
    logs = [each.logs[step] if step < each.steps else None for each in (base, candidate)]
    entry = _pair(base, candidate) | {"step": step, "state": next(filter(None, logs)).state}
    for side, log in zip(("baseline", "candidate"), logs, strict=True):
        entry[f"{side}_action"] = log.action if log else ENDED
        entry[f"{side}_action_key"] = _key(log.action) if log else ENDED
        entry[f"{side}_outcome"] = log.outcome if log else ENDED
        entry[f"{side}_debug_info"] = log.debug_info if log else {}
    return entry


def failure_case(episode: EpisodeResult) -> Entry:
    """The traces of a long episode are iterators, so that it can be written in flat memory."""
    short = episode.steps <= _SHORT_LOG
    logs: Sequence[StepRecord] = list(episode.logs) if short else episode.logs
    step, last = episode.first_failure_step, logs[-1]
    failing = logs[step] if step is not None and 0 <= step < len(logs) else last
    own = ("episode_id", "scenario_name", "policy_version", "failure_label", "terminal_outcome")
    traced: Callable[[Iterator[Any]], Iterable[Any]] = list if short else iter
    return {
        **{key: getattr(episode, key) for key in (*own, "steps", "first_failure_step")},
        "failed_rules": [dict(vars(result)) for result in episode.failed_rules],
        **{
            f"failure_{key}": getattr(failing, key)
            for key in ("state", "next_state", "action", "outcome", "metrics", "events")
        },
        "debug_info": failing.debug_info,
        "outcome_trace": traced(log.outcome for log in logs if log.outcome),
        "action_trace": traced(log.action for log in logs),
        **{f"last_{key}": getattr(last, key) for key in ("state", "next_state", "action")},
    }


def _pair(base: EpisodeResult, candidate: EpisodeResult) -> Entry:
    return {
        "scenario_name": candidate.scenario_name,
        "baseline_policy": base.policy_version,
        "policy_version": candidate.policy_version,
        "episode_id": candidate.episode_id,
    }


def _key(action: Any) -> str:
    return json.dumps(action, sort_keys=True, separators=(",", ":"))
