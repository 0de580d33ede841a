"""People's own recordings of the instructions, listed in a CSV file."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from orch.speech.sheets import Row, read_sheet
from orch.speech.sound import read_sound
from orch.speech.words import words
from orch_common.audio import Audio
from orch_common.errors import BadInputError
from orch_common.identity import sha256
from orch_common.options import user_path

RECORDING_LIMIT_S = 30


@dataclass(frozen=True, order=True)
class Recording:
    file: Path
    # What was said, if not the instruction word for word.
    text: str

    def audio(self) -> Audio:
        return read_sound(self.file, RECORDING_LIMIT_S)


@dataclass(frozen=True)
class Person:
    name: str
    accent: str
    sheet: Path
    # By the instruction's words.
    recordings: Mapping[tuple[str, ...], Sequence[Recording]]

    def takes(self, instruction: str) -> Sequence[Recording]:
        if not (found := self.recordings.get(words(instruction))):
            raise BadInputError(
                f"{self.sheet} has no recording of {instruction!r} by {self.name}. "
                "Add one, or leave that task out with --tasks."
            )
        return found

    def fingerprint(self) -> str:
        listed = [
            (instruction, take.text, sha256(take.file))
            for instruction, takes in sorted(self.recordings.items())
            for take in takes
        ]
        return hashlib.sha256(repr((self.accent, listed)).encode()).hexdigest()[:16]


def read_people(sheet: Path) -> list[Person]:
    rows: dict[str, list[Row]] = {}
    # "Scottish" and "scottish" are one group.
    spellings: dict[tuple[str, ...], str] = {(): ""}
    for row in read_sheet(sheet, ["file", "instruction", "speaker"], ["accent", "text"]):
        row["accent"] = spellings.setdefault(words(row["accent"]), row["accent"])
        rows.setdefault(row["speaker"], []).append(row)
    if not rows:
        raise BadInputError(f"{sheet} lists no recordings.")
    return [_person(sheet, name, own) for name, own in rows.items()]


def _person(sheet: Path, name: str, rows: Sequence[Row]) -> Person:
    accents = sorted({row["accent"] for row in rows} - {""})
    if len(accents) > 1:
        raise BadInputError(f"{sheet} gives {name} two accents: {accents[0]} and {accents[1]}.")
    recordings: dict[tuple[str, ...], list[Recording]] = {}
    for row in rows:
        # A list that was made on Windows has backslashes.
        file = sheet.parent / user_path(row["file"].replace("\\", "/"))
        if not file.is_file():
            raise BadInputError(f"{sheet} lists {row['file']}, but there is no file {file}.")
        recordings.setdefault(words(row["instruction"]), []).append(Recording(file, row["text"]))
    in_order = {instruction: sorted(set(takes)) for instruction, takes in recordings.items()}
    return Person(name, "".join(accents), sheet, in_order)
