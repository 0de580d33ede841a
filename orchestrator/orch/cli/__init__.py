"""The `orch` command. Each module here whose name has no leading underscore is one subcommand.

A module defines `command`, and imports what is slow inside it, so that `orch --help` stays quick.
"""

import contextlib
import importlib
import os
import pkgutil
import sys
from typing import Any

import click

from orch.cli._common import BAD_INPUT, INCOMPLETE
from orch.cli._stopping import Stopper
from orch_common.disk import describe_os_error
from orch_common.errors import BadInputError, OrchError, unknown_name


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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        for word in args:
            if (shown := word.encode(errors="replace").decode()) != word:
                raise BadInputError(f"The argument {shown!r} is not UTF-8. Rename what it names.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        stopper = Stopper()
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BaseException as error:
            if (ending := _ending(error, stopper.was_asked)) is None:
                raise
            _say_last(ending[0])
            ctx.exit(ending[1])


def _ending(error: BaseException, stopped: bool) -> tuple[str, int] | None:
    """The last words and the exit status; None if click or Python has them."""
    # rich turns a closed pipe into exit status 1, which would read as a failed gate.
    if isinstance(error.__context__ if isinstance(error, SystemExit) else error, BrokenPipeError):
        return "", INCOMPLETE
    if isinstance(error, OrchError):
        return f"Error: {error}", INCOMPLETE if stopped else BAD_INPUT
    # DuckDB, and a module that was being imported, turn Ctrl-C into errors of their own.
    if stopped or isinstance(error, KeyboardInterrupt):
        return " ".join(["Stopped.", *getattr(error, "__notes__", ())]), INCOMPLETE
    if isinstance(error, OSError) and error.errno:
        return f"Error: {describe_os_error(error)}", BAD_INPUT
    return None


def _say_last(text: str) -> None:
    with contextlib.suppress(OSError):
        click.echo(text, err=True, nl=bool(text))
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, complain and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vla-orch")
def main() -> None:
    """Evaluate robot policies in closed loop."""
