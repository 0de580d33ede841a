"""`orch speech`."""

from pathlib import Path

from orch.analyse.speech.findings import SpeechFindings, analyse
from orch.store.reader import Run


def analyse_speech(run: str | Path, reference: str | Path | None = None) -> SpeechFindings:
    """What speech cost in a run.

    Actions are measured against `reference`: the label of one of the run's policies, or another
    run that holds demonstrations. Without it, against each policy's own with the true text.
    """
    opened = Run(run)
    is_label = reference in opened.manifest.policies
    if (
        reference is None
        or is_label
        or (isinstance(reference, str) and not Path(reference).exists())
    ):
        return analyse(opened, None if reference is None else str(reference))
    return analyse(opened, [Run(reference)])
