from collections import Counter
from dataclasses import asdict
from typing import Any

import click

from orch.cli._common import GATE_FAILED, json_flag, print_json


@click.command("check")
@click.argument("address")
@click.option("--sim", help="Show a policy this simulator's observations, not made-up ones.")
@click.option("--suite", help="The suite whose first task to use.")
@click.option("--move-robot", is_flag=True, help="Run episodes even if the robot is real.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=120.0,
    show_default=True,
    help="Seconds to wait for one answer.",
)
@json_flag
def command(address: str, as_json: bool, **settings: Any) -> None:
    """Test whether a Policy, Sim, Asr or Tts server keeps the protocol."""
    from orch.api.check import check_server
    from orch.present.terminal import TerminalProgress, show

    result = check_server(address, progress=TerminalProgress(), **settings)
    if as_json:
        print_json({"passed": result.passed, **asdict(result)})
    else:
        show(f"{result.service} {result.name!r} at {address}")
        for finding in result.findings:
            show(f"  {finding.outcome:7}  {finding.check:17}  {finding.message}".rstrip())
        counts = Counter(finding.outcome for finding in result.findings)
        show(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    raise click.exceptions.Exit(0 if result.passed else GATE_FAILED)
