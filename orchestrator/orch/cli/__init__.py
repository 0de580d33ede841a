"""The `orch` command. Each module here whose name has no leading underscore is one subcommand.

A module defines `command`, and imports what is slow inside it, so that `orch --help` stays quick.
"""

import importlib
import pkgutil
import signal
from typing import Any

import click

from orch.cli._common import BAD_INPUT, INCOMPLETE
from orch_common.errors import OrchError, unknown_name


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return [name.replace("_", "-") for name in modules if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            ctx.fail(str(unknown_name("command", cmd_name, self.list_commands(ctx))))
        module = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OrchError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INCOMPLETE)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vla-orch")
def main() -> None:
    """Evaluate robot policies in closed loop."""
    # A batch scheduler's SIGTERM stops a job as cleanly as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
