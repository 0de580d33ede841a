"""Each module here has `sections(subject)`, which yields what it has to say about a run."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from orch.analyse.explanation import COLUMNS, Explanation, explain_rows, in_order
from orch.analyse.labels import Row, labelled_rows
from orch.analyse.rates import Summary, summarise
from orch.present.report.media import Media
from orch.present.report.page import Section
from orch.present.report.videos import VideoMaker, Videos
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
    demonstrations: Sequence[Run] = ()
    # What draws the videos, if not the built-in simulator that the run names.
    sim: object = None
    sim_option: Mapping[str, str] | None = None

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.run)

    @cached_property
    def rows(self) -> list[Row]:
        """Every episode's labels, in the order of the plan."""
        return in_order(labelled_rows(self.run, (*COLUMNS, "success", "sketch"), self.progress))

    @cached_property
    def explanation(self) -> Explanation:
        return explain_rows(self.rows)

    def draw_videos(self, episode_ids: Sequence[str]) -> Videos:
        return self._video_maker.videos(episode_ids) if self._video_maker else Videos()

    def close(self) -> None:
        if self._video_maker:
            self._video_maker.close()

    @cached_property
    def _video_maker(self) -> VideoMaker | None:
        drawing = self.progress, self.sim, self.sim_option
        return VideoMaker(self.run, self.media, *drawing) if self.media else None


def all_sections(subject: Subject) -> list[Section]:
    names = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return [each for name in names for each in importlib.import_module(name).sections(subject)]
