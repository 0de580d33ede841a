import click

from orch.cli._common import GATE_FAILED, json_flag, print_json

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
@click.option("--sim", help="Check this simulator: host:port or module:object.")
@click.option("--sim-option", multiple=True, metavar="KEY=VALUE")
@json_flag
def command(sim: str | None, sim_option: tuple[str, ...], as_json: bool) -> None:
    """Check Docker, the GPU, OpenGL, assets and services, and say how to fix what is wrong."""
    from orch.api.doctor import diagnose
    from orch.present.terminal import TerminalProgress, printable
    from orch_common.options import parse_pairs

    checks = []
    for check in diagnose(sim, parse_pairs(sim_option), TerminalProgress()):
        checks.append(check)
        if not as_json:
            status = click.style(f"{check.status:8}", fg=_COLOURS[check.status])
            fix = f"\n{'':8}fix: {check.fix}" if check.fix else ""
            click.echo(f"{status}{check.name}: {printable(check.finding)}{fix}")
    healthy = all(check.status != "problem" for check in checks)
    if as_json:
        print_json({"healthy": healthy, "checks": checks})
    if not healthy:
        raise SystemExit(GATE_FAILED)
