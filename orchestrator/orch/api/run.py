"""`orch run`."""

from pathlib import Path

from orch.analyse.divergence import DEFAULT_TOLERANCE
from orch.analyse.margin import DEFAULT_MARGIN
from orch.present.terminal import TerminalProgress
from orch.progress import Progress
from orch.sdk.config import load_eval_config
from orch.sdk.report import EvalReport
from orch.sdk.runner import EvalRunner
from orch.sdk.validation import RejectedError
from orch.store.folders import set_aside

LATEST = Path("runs/latest")


def run_config(
    config: str | Path,
    output_dir: str | Path = LATEST,
    tolerance: float = DEFAULT_TOLERANCE,
    progress: Progress | None = None,
    margin: float = DEFAULT_MARGIN,
) -> EvalReport:
    """Evaluate what a config file names, and write the run and its report to `output_dir`."""
    runner = EvalRunner(**vars(load_eval_config(config)), tolerance=tolerance, margin=margin)
    progress = progress or TerminalProgress()
    if Path(output_dir) == LATEST and (aside := set_aside(LATEST)):
        progress.say(f"The run before this one is now in {aside}")
    try:
        report = runner.run(output_dir, progress)
    except RejectedError as error:
        error.report.save(output_dir)
        raise
    report.save(output_dir)
    return report
