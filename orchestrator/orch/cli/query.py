import sys
from pathlib import Path

import click

from orch.cli._common import JSON_SCHEMA_VERSION, json_flag


@click.command("query")
@click.argument("sql")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@json_flag
def command(sql: str, runs: tuple[Path, ...], as_csv: bool, as_json: bool) -> None:
    """Run SQL over the tables `episodes` and `steps` of one or more runs.

    \b
    orch query "select terminal_failure, count(*) from episodes group by all" RUN
    """
    from orch.analyse.query import answer
    from orch.present import answers
    from orch.store.reader import Run
    from orch.store.shortfall import shortfall

    if as_csv and as_json:
        raise click.UsageError("Choose one of --csv and --json.")
    opened = [Run(run) for run in runs]
    for said in filter(None, map(shortfall, opened)):
        click.echo(said, err=True)
    with answer(sql, opened) as batches:
        if as_json:
            answers.write_json(batches, JSON_SCHEMA_VERSION, sys.stdout)
        elif as_csv:
            answers.write_csv(batches, sys.stdout)
        else:
            answers.show_answer(batches)
