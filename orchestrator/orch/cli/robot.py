import os
from pathlib import Path

import click


@click.command("robot", context_settings={"ignore_unknown_options": True})
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("flags", nargs=-1, type=click.UNPROCESSED)
def command(file: Path, flags: tuple[str, ...]) -> None:
    """Serve the real robot that FILE describes, with this terminal as its operator's.

    FLAGS are those of `orch serve`, such as --listen.
    """
    from orch.launch.processes import service_command
    from orch.plan.targets import ROBOT
    from orch.present.terminal import TerminalProgress

    python, variables = service_command(ROBOT, {"config": str(file)}, (), TerminalProgress())
    os.execve(python[0], [*python, *flags], variables)
