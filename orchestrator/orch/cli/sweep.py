import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orch.cli._common import INCOMPLETE, json_flag, print_json

if TYPE_CHECKING:
    from orch.analyse.rates import Summary
    from orch.api.preview import Preview


@click.command("sweep")
@click.option(
    "--policy",
    multiple=True,
    metavar="[LABEL=]P",
    help="A name from `orch list`, host:port or module:object. Repeatable. [default: scripted]",
)
@click.option("--policy-option", multiple=True, metavar="[LABEL.]K=V", help="Repeatable.")
@click.option(
    "--sim",
    multiple=True,
    metavar="S",
    help="host:port or module:object. [default: the built-in one]",
)
@click.option("--sim-option", multiple=True, metavar="K=V", help="Repeatable.")
@click.option("--suite", multiple=True, metavar="A,B", help="[default: robosuite]")
@click.option("--tasks", metavar="0,3-5", help="[default: all]")
@click.option("--episodes", type=int, help="For each task. [default: the suite's standard]")
@click.option("--first-episode", type=int, help="The first initial state. [default: 0]")
@click.option("--max-steps", type=int, help="[default: the suite's standard]")
@click.option("--seed", type=int, help="The policy's seed. [default: 7]")
@click.option("--sim-seed", type=int, help="The simulator's seed. [default: 0]")
@click.option(
    "--latency", metavar="measured|SECONDS", help="Let the world run on while the policy thinks."
)
@click.option(
    "--stop-early",
    is_flag=True,
    default=None,
    help="End once one of two policies is shown to be better.",
)
@click.option(
    "--speech",
    multiple=True,
    metavar="CONDITION",
    help="Speak the instructions: clean, additive_noise:snr_db=0, a panel. Repeatable.",
)
@click.option(
    "--asr",
    multiple=True,
    metavar="[LABEL=]MODEL",
    help="Repeatable. [default: openai/whisper-base]",
)
@click.option("--asr-option", multiple=True, metavar="[LABEL.]K=V", help="Repeatable.")
@click.option(
    "--voice",
    multiple=True,
    metavar="V",
    help="A Piper voice, or a CSV of recordings. Repeatable. [default: en_US-ljspeech-medium]",
)
@click.option("--takes", type=int, help="Draws of a random condition for each text. [default: 10]")
@click.option(
    "--reuse/--no-reuse",
    default=None,
    help="Copy an episode whose text was already run from its start. [default: reuse]",
)
@click.option("--ray", metavar="ADDRESS", help="Run the episodes on this Ray cluster.")
@click.option("--workers", type=int, help="Simulator processes. [default: one for each core]")
@click.option("--retries", type=int, help="Of an episode whose server was lost. [default: 3]")
@click.option("--timeout", type=float, help="Seconds to wait for one answer. [default: 600]")
@click.option("--config", type=Path, metavar="FILE", help="Settings as YAML, JSON or TOML.")
@click.option("--out", type=Path, metavar="RUN", help="[default: a new folder under runs/]")
@click.option("--resume", is_flag=True, default=None, help="Finish the run in --out.")
@click.option("--dry-run", is_flag=True, help="Print the plan, and start nothing.")
@click.option("--download-only", is_flag=True, help="Fetch all that is needed to run offline.")
@json_flag
def command(
    config: Path | None, dry_run: bool, download_only: bool, as_json: bool, **flags: Any
) -> None:
    """Evaluate policies on a suite of tasks, and store every step."""
    import orch
    from orch_common.settings import read_settings_file

    filed = read_settings_file(config) if config else {}
    settings = {str(key).replace("-", "_"): value for key, value in filed.items()}
    settings |= {name: value for name, value in flags.items() if value not in (None, ())}
    orch.SweepConfig.of(settings)
    if dry_run:
        _show_preview(orch.preview(**settings), as_json)
    elif download_only:
        from orch.present.terminal import TerminalProgress

        orch.download(TerminalProgress(), **settings)
        click.echo("Everything that this sweep needs is on this machine.", err=True)
    else:
        _sweep(settings, as_json)


def _sweep(settings: dict[str, Any], as_json: bool) -> None:
    from orch.api.sweep import StoppedError, resume_hint, sweep

    try:
        # What a user's own policy prints is not a result.
        with contextlib.redirect_stdout(sys.stderr):
            summary = sweep(**settings)
    except StoppedError as error:
        click.echo(f"Error: {error}", err=True)
        summary = error.summary
    _show_results(summary, as_json)
    if not summary.complete:
        click.echo(resume_hint(summary.path, summary.manifest), err=True)
        sys.exit(INCOMPLETE)


def _show_results(summary: "Summary", as_json: bool) -> None:
    import orch
    from orch.analyse.timing import time_spent
    from orch.present.summary import show_ending, show_scores

    spent = time_spent(orch.Run(summary.path))
    spoken = "speech" in summary.manifest.sections and summary.tally.scored
    speech = orch.analyse_speech(summary.path) if spoken else None
    if as_json:
        print_json(summary.to_dict() | {"time": spent, "speech": speech and speech.to_dict()})
        return
    if speech is None:
        show_scores(summary)
    else:
        from orch.present.speech import show_speech

        show_speech(speech)
    show_ending(summary, spent)


def _show_preview(preview: "Preview", as_json: bool) -> None:
    if as_json:
        print_json(preview.to_dict())
        return
    for line in preview.lines():
        click.echo(line.replace(", started on", ", to be started on"))
    click.echo(f"Seed {preview.protocol.seed}, simulator seed {preview.protocol.sim_seed}")
    if len(preview.plan.conditions) > 1:
        click.echo(f"Conditions: {', '.join(preview.plan.conditions)}")
    for task in preview.plan.tasks:
        first, last = task.init_indices[0], task.init_indices[-1]
        click.echo(
            f"{task.suite} {task.task_id}: episodes {first}-{last}, {task.settle_steps} settling "
            f"steps, at most {task.max_steps} steps: {task.instruction}"
        )
    click.echo(f"{preview.plan.size} episodes in all")
