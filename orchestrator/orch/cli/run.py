import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orch.cli._common import GATE_FAILED, INCOMPLETE, json_flag, print_json
from orch.cli._gate import junit_option, margin_option, tolerance_option

if TYPE_CHECKING:
    from orch.sdk.report import EvalReport

_MAX_ROWS = 20


@click.command("run")
@click.argument("config", type=Path)
@click.option("--output-dir", type=Path, default="runs/latest", show_default=True, metavar="DIR")
@click.option(
    "--fail-on-regression/--no-fail-on-regression",
    default=True,
    show_default=True,
    help="Exit 1 if a policy does not pass the gate against the baseline.",
)
@margin_option
@tolerance_option
@junit_option
@json_flag
def command(
    config: Path,
    output_dir: Path,
    fail_on_regression: bool,
    margin: float,
    tolerance: float,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Evaluate plain Python policies on scenarios, as a config file says."""
    from orch.api.comparison_files import add_to_github_summary, write_comparison
    from orch.api.run import run_config

    # What a user's own policy prints is not a result.
    with contextlib.redirect_stdout(sys.stderr):
        report = run_config(config, output_dir, tolerance, margin=margin)
    board = report.leaderboard
    gates = {each.candidate.name: each.gate(margin) for each in board.comparisons}
    if as_json:
        print_json(
            report.without_episodes() | {"gates": {name: g.to_dict() for name, g in gates.items()}}
        )
    else:
        _show(report, margin, output_dir)
    write_comparison(board, junit=junit, margin=margin)
    if gates:
        add_to_github_summary(board, margin)
    if not report.complete:
        sys.exit(INCOMPLETE)
    if fail_on_regression and not all(gate.passed for gate in gates.values()):
        sys.exit(GATE_FAILED)


def _show(report: "EvalReport", margin: float, output_dir: Path) -> None:
    from orch.present.comparison import conclusion, gate_line
    from orch.present.terminal import show, show_table
    from orch.present.wording import shown
    from orch.sdk.markdown import regression_table, summary_table
    from orch.sdk.outputs import MARKDOWN

    show_table(*summary_table(report))
    title, headers, rows = regression_table(report)
    if rows:
        show_table(shown(title, len(rows), _MAX_ROWS), headers, rows[:_MAX_ROWS])
    for each in report.leaderboard.comparisons:
        lines = [] if each.deterministic else conclusion(each)
        show(" ".join([f"{each.candidate.name}:", *lines, gate_line(each.gate(margin))]))
    for error in report.errors[:_MAX_ROWS]:
        show(f"Error in {error['episode_id']}: {error['error']}")
    show(f"Eval {'complete' if report.complete else 'incomplete'}: {output_dir / MARKDOWN}")
    show(f"Regressions: {len(report.regressions):,}")
    show(f"Failure cases: {len(report.failed):,}")
