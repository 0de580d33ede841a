"""What `orch explain` prints."""

from collections.abc import Iterator, Mapping, Sequence

from orch.analyse.explanation import Breakdown, Cluster, Explanation, FaultCount
from orch.analyse.faults import warning
from orch.plan.episodes import TRUE_TEXT
from orch.present.terminal import show, show_table

_MAX_CLUSTERS_SHOWN = 20
_MAX_TASKS_SHOWN = 4


def show_explanation(explanation: Explanation) -> None:
    for fault in explanation.harness_faults:
        show(f"{fault_sentence(fault)} Example: {fault.examples[0]}\n")
    for breakdown in explanation.breakdowns:
        _show_breakdown(breakdown)
    if explanation.clusters:
        _show_clusters(explanation.clusters)
    if not explanation.breakdowns:
        show("The run holds no episodes yet.")


def title(breakdown: Breakdown) -> str:
    condition = "" if breakdown.condition in (TRUE_TEXT, None) else f", {breakdown.condition}"
    return f"{breakdown.policy} on {breakdown.suite}{condition}"


def fault_sentence(fault: FaultCount) -> str:
    if fault.systematic:
        counts = fault.flagged, fault.episodes
        return f"The set-up may be at fault: {warning(fault.policy, fault.fault, *counts)}"
    return (
        f"{fault.flagged:,} of {fault.episodes:,} episodes of {fault.policy} look like "
        f"{fault.fault}, which is too few to blame the set-up."
    )


def remarks(breakdown: Breakdown) -> Iterator[str]:
    if breakdown.progress is not None:
        yield f"On average a failure got {breakdown.progress:.0%} of the way."
    if breakdown.settled:
        held = breakdown.settled - len(breakdown.unsettled)
        yield f"{held:,} of {breakdown.settled:,} successes still held after settling."


def counted(counts: Mapping[str, int], most: int | None = None) -> str:
    shown = [f"{name} {count:,}" for name, count in counts.items()]
    return ", ".join(shown if most is None or len(shown) <= most else [*shown[:most], "..."])


def _show_breakdown(breakdown: Breakdown) -> None:
    heading = f"{title(breakdown)}: {_outcomes(breakdown)}"
    if breakdown.failures:
        rows = [
            [each.cause, each.count, f"{each.count / breakdown.failures:.0%}", each.meaning]
            for each in breakdown.causes
        ]
        show_table(heading, ["cause", ">episodes", ">share", "meaning"], rows)
        _show_tasks(breakdown)
    else:
        show(heading)
    for remark in remarks(breakdown):
        show(remark)
    if breakdown.unsettled:
        show(f"One that did not: {breakdown.unsettled[0]}")
    if breakdown.events:
        show(f"Episodes with each event: {counted(breakdown.events)}")
    show()


def _outcomes(breakdown: Breakdown) -> str:
    failed = f"{breakdown.failures:,} of {breakdown.scored:,} episodes failed"
    if not breakdown.scored:
        return f"none of its {breakdown.episodes:,} episodes has a verdict"
    others = breakdown.episodes - breakdown.scored
    return f"{failed}, and {others:,} more have no verdict" if others else failed


def _show_tasks(breakdown: Breakdown) -> None:
    """As lines, because a table would fold the ids that people copy."""
    lines = []
    for task in breakdown.tasks:
        lines.append(f"Task {task.task_id}: {task.name}")
        for each in task.causes:
            example = each.examples[0]
            step = "" if example.step is None else f" at step {example.step}"
            lines.append(f"  {each.count:>4} {each.cause:<16} {example.episode_id}{step}")
            lines += [f"{'':24}{example.evidence}"] * bool(example.evidence)
    show("\n".join([*lines, ""]))


def _show_clusters(clusters: Sequence[Cluster]) -> None:
    for number, cluster in enumerate(clusters[:_MAX_CLUSTERS_SHOWN], 1):
        show(
            f"Cluster {number}: {cluster.size:,} of the failures ({counted(cluster.causes)})\n"
            f"  course:  {' > '.join(cluster.course) or 'no events'}\n"
            f"  tasks:   {counted(cluster.tasks, _MAX_TASKS_SHOWN)}\n"
            f"  typical: {cluster.example.episode_id}  {cluster.example.evidence}"
        )
    if rest := clusters[_MAX_CLUSTERS_SHOWN:]:
        show(f"{len(rest):,} smaller clusters are listed by --json.")
