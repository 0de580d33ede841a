from pathlib import Path

import click

from orch.cli._common import json_flag, print_json


@click.command("explain")
@click.argument("run", type=click.Path(path_type=Path))
@click.option("--cluster", is_flag=True, help="Also group the failures that are alike.")
@click.option("--recompute", is_flag=True, help="Label the episodes afresh from their steps.")
@json_flag
def command(run: Path, cluster: bool, recompute: bool, as_json: bool) -> None:
    """Say why episodes failed, by task, with examples."""
    from orch.api.explain import explain
    from orch.present.explanation import show_explanation
    from orch.present.terminal import TerminalProgress

    explanation = explain(run, cluster, recompute, TerminalProgress())
    if as_json:
        print_json({"run": str(run), **explanation.to_dict()})
    else:
        show_explanation(explanation)
