"""Changes to the words, made before they are spoken."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from orch.speech.sheets import read_sheet
from orch.speech.steps import Context, TextStep, require_within
from orch.speech.words import WORD, words
from orch_common.errors import BadInputError


@dataclass(frozen=True)
class Disfluency(TextStep):
    """Each word is said twice, with this chance."""

    rate: float = 0.2

    def __post_init__(self) -> None:
        require_within(self, rate=(0, 1))

    def apply(self, text: str, context: Context) -> str:
        def stumble(word: re.Match[str]) -> str:
            return f"{word[0]} {word[0]}" if context.random.random() < self.rate else word[0]

        return WORD.sub(stumble, text)


@dataclass(frozen=True)
class Filler(TextStep):
    """One of the fillers comes before each word, with this chance."""

    rate: float = 0.15
    fillers: str = "um/uh/er/like/you know"

    def __post_init__(self) -> None:
        require_within(self, rate=(0, 1))
        if not all(map(words, self.fillers.split("/"))):
            raise BadInputError(f"fillers is written as um/uh/you know, not {self.fillers!r}.")

    def apply(self, text: str, context: Context) -> str:
        fillers = self.fillers.split("/")

        def hesitate(word: re.Match[str]) -> str:
            chance, filler = context.random.random(), context.random.choice(fillers)
            return f"{filler} {word[0]}" if chance < self.rate else word[0]

        return WORD.sub(hesitate, text)


@dataclass(frozen=True)
class AccentSubst(TextStep):
    """Each listed word is swapped for its casual form, with this chance."""

    rate: float = 0.5
    swaps: str = "the:da/to:ta/a:uh/and:an/you:ya/going:gonna"

    def __post_init__(self) -> None:
        require_within(self, rate=(0, 1))
        if not all(WORD.fullmatch(word) and form for word, form in self._forms.items()):
            raise BadInputError(f"swaps is written as the:da/to:ta, not {self.swaps!r}.")

    @functools.cached_property
    def _forms(self) -> dict[str, str]:
        pairs = (swap.partition(":") for swap in self.swaps.split("/"))
        return {word.strip().lower(): form.strip() for word, _, form in pairs}

    def apply(self, text: str, context: Context) -> str:
        def swap(word: re.Match[str]) -> str:
            chosen = context.random.random() < self.rate
            return self._forms.get(word[0].lower(), word[0]) if chosen else word[0]

        return WORD.sub(swap, text)


@dataclass(frozen=True)
class Paraphrase(TextStep):
    """One of the rewordings in a CSV file with the columns instruction and paraphrase."""

    file: Path

    def __post_init__(self) -> None:
        if not self._rewordings:
            raise BadInputError(f"{self.file} lists no paraphrases.")

    @functools.cached_property
    def _rewordings(self) -> dict[tuple[str, ...], list[str]]:
        found: dict[tuple[str, ...], list[str]] = {}
        for row in read_sheet(self.file, ["instruction", "paraphrase"]):
            found.setdefault(words(row["instruction"]), []).append(row["paraphrase"])
        return {instruction: sorted(texts) for instruction, texts in found.items()}

    def apply(self, text: str, context: Context) -> str:
        if not (choices := self._rewordings.get(words(text))):
            raise BadInputError(f"{self.file} has no paraphrase of {text!r}.")
        return choices[context.random.integers(len(choices))]
