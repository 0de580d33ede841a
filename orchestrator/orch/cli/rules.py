import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orch.cli._common import GATE_FAILED, INCOMPLETE, json_flag, print_json

if TYPE_CHECKING:
    from orch.analyse.ruling import RuleCheck

_MAX_FAILURES_SHOWN = 20


@click.command("rules")
@click.argument("run", type=Path)
@click.argument("rules", type=Path, metavar="FILE")
@json_flag
def command(run: Path, rules: Path, as_json: bool) -> None:
    """Judge the episodes of a stored run by rules. Exit 1 if any breaks one."""
    from orch.api.rules import check_rules

    check = check_rules(run, rules)
    if as_json:
        print_json(check.to_dict())
    else:
        _show(check)
    if not check.passed:
        sys.exit(INCOMPLETE if check.unjudged else GATE_FAILED)


def _show(check: "RuleCheck") -> None:
    from orch.present.terminal import show, show_table

    counts = [[*key, count[True], count[False]] for key, count in check.counts.items()]
    show_table("Rules", ["policy", "rule", ">passed", ">failed"], counts)
    failures = [
        [episode_id, failure.name, "" if failure.step is None else failure.step, failure.reason]
        for episode_id, _, _, failure in check.failures[:_MAX_FAILURES_SHOWN]
        if failure
    ]
    if failures:
        show_table("First failures", ["episode", "rule", ">step", "reason"], failures)
    if check.unjudged:
        show(f"Incomplete: {check.unjudged:,} episodes ended in an error or did not run.")
    show(f"{len(check.failures):,} of {len(check.episodes):,} episodes broke a rule.")
