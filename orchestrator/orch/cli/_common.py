"""What the commands share."""

from collections.abc import Mapping
from typing import Any

import click

GATE_FAILED, BAD_INPUT, INCOMPLETE = 1, 2, 3
JSON_SCHEMA_VERSION = 1

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(result: Mapping[str, Any]) -> None:
    from orch_common.values import to_json

    click.echo(to_json({"schema_version": JSON_SCHEMA_VERSION, **result}))
