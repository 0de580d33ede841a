"""What `orch compare` and `orch run` share."""

from pathlib import Path

import click


def _in_points(context: click.Context, parameter: click.Parameter, margin: float) -> float:
    if not 0 < margin <= 100:
        raise click.BadParameter(
            f"it is in percentage points, above 0 and up to 100, not {margin}."
        )
    return margin


margin_option = click.option(
    "--margin",
    type=float,
    default=5.0,
    show_default=True,
    callback=_in_points,
    metavar="POINTS",
    help="How much worse the candidate may be, and still pass the gate.",
)
tolerance_option = click.option(
    "--tolerance",
    type=float,
    default=1e-6,
    show_default=True,
    help="Numbers in actions that are this close count as equal.",
)
junit_option = click.option(
    "--junit", type=Path, metavar="FILE", help="Write the gate as JUnit XML."
)
