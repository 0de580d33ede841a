"""Each module here has `sections(subject)`, which yields what it has to say about a run."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cached_property

from orch.analyse.rates import Summary, summarise
from orch.present.report.page import Media, Section
from orch.progress import Progress
from orch.store.reader import Run


@dataclass
class Subject:
    """The run that a report is about, and what was asked for."""

    run: Run
    progress: Progress
    # None unless the format is HTML.
    media: Media | None = None
    # The most videos that one section may draw.
    videos: int = 0
    # Ingested demonstrations, to set beside the policy's actions.
    demonstrations: Run | None = None

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.run)


def all_sections(subject: Subject) -> list[Section]:
    names = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return [each for name in names for each in importlib.import_module(name).sections(subject)]
