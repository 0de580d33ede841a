"""What `orch compare` and `orch run` share."""

from pathlib import Path

import click

from orch.analyse.margin import DEFAULT_MARGIN, require_margin

margin_option = click.option(
    "--margin",
    type=float,
    default=DEFAULT_MARGIN,
    show_default=True,
    callback=lambda _context, _option, margin: require_margin(margin),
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
