from pathlib import Path

import click

from orch.cli._common import json_flag, print_json


@click.command("speech")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--reference",
    metavar="LABEL|RUN",
    help="Measure actions against this policy of the run, or a run of demonstrations. "
    "[default: each policy with the true text]",
)
@json_flag
def command(run: Path, reference: str | None, as_json: bool) -> None:
    """Show every metric of a sweep with spoken instructions."""
    from orch.api.speech import analyse_speech
    from orch.present.speech import show_speech

    findings = analyse_speech(run, reference)
    if as_json:
        print_json({"run": str(run), **findings.to_dict()})
    else:
        show_speech(findings, everything=True)
