import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orch.cli._common import GATE_FAILED, INCOMPLETE, json_flag, print_json
from orch.cli._drawing import sim_flag, sim_option_flag
from orch.cli._gate import junit_option, margin_option, tolerance_option

if TYPE_CHECKING:
    from orch.analyse.comparison import Gate
    from orch.analyse.leaderboard import Leaderboard


@click.command("compare")
@click.argument("sources", nargs=-1, required=True, metavar="BASE [CANDIDATE]...")
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit 1 unless every candidate is shown to be no worse than the margin.",
)
@margin_option
@tolerance_option
@click.option("--condition", help="Of a run that has several. [default: text]")
@click.option("--rules", type=Path, metavar="FILE", help="Judge success by these rules.")
@click.option("--allow-differences", is_flag=True, help="Though simulators or protocols differ.")
@click.option("--html", type=Path, metavar="FILE", help="Write a page with side-by-side video.")
@click.option(
    "--videos", type=click.IntRange(0), default=8, show_default=True, help="On that page."
)
@click.option("--markdown", type=Path, metavar="FILE", help="Write the comparison as Markdown.")
@sim_flag
@sim_option_flag
@junit_option
@json_flag
def command(
    sources: tuple[str, ...],
    fail_on_regression: bool,
    margin: float,
    html: Path | None,
    videos: int,
    sim: str | None,
    sim_option: tuple[str, ...],
    markdown: Path | None,
    junit: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Say whether a policy is better than another, start by start.

    BASE and CANDIDATE are run folders, or RUN:POLICY. Given one run, it compares its policies.
    """
    from orch.api.compare import leaderboard
    from orch.api.comparison_files import add_to_github_summary, write_comparison
    from orch.present.terminal import TerminalProgress
    from orch_common.options import parse_pairs

    board = leaderboard(*sources, **settings)
    gates = [each.gate(margin) if fail_on_regression else None for each in board.comparisons]
    (_print_json if as_json else _show)(board, gates)
    shown_margin = margin if fail_on_regression else None
    write_comparison(board, junit=junit, margin=margin)
    write_comparison(
        board,
        html=html,
        markdown=markdown,
        margin=shown_margin,
        videos=videos,
        sim=sim,
        sim_option=parse_pairs(sim_option),
        progress=TerminalProgress(),
    )
    add_to_github_summary(board, shown_margin)
    if not all(gate.passed for gate in gates if gate):
        sys.exit(GATE_FAILED)
    if not all(each.complete for each in board.comparisons):
        sys.exit(INCOMPLETE)


def _print_json(board: "Leaderboard", gates: list["Gate | None"]) -> None:
    results = [
        comparison.to_dict() | {"gate": gate and gate.to_dict()}
        for comparison, gate in zip(board.comparisons, gates, strict=True)
    ]
    print_json(results[0] if len(results) == 1 else board.to_dict() | {"comparisons": results})


def _show(board: "Leaderboard", gates: list["Gate | None"]) -> None:
    from orch.present.comparison import leaderboard_table, show_comparison
    from orch.present.terminal import show, show_table

    for number, (comparison, gate) in enumerate(zip(board.comparisons, gates, strict=True)):
        if number:
            show()
        show_comparison(comparison, gate)
    if len(board.sides) > 2:
        show()
        show_table(*leaderboard_table(board))
