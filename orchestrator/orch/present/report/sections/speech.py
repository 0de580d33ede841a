"""What speaking the instructions cost."""

from collections.abc import Iterator

from orch.present.report.page import Section
from orch.present.report.sections import Subject
from orch.speech import SECTION


def sections(subject: Subject) -> Iterator[Section]:
    if SECTION in subject.run.manifest.sections:
        from orch.present.report.speech import speech_section

        yield speech_section(subject.run, subject.demonstrations, subject.media)
