"""Text as words, whatever its case and punctuation."""

import functools
import re
import unicodedata

# Letters and digits, with the accents and vowel signs that scripts write as separate marks.
_LETTERS = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e])+"
WORD = re.compile(rf"{_LETTERS}(?:(?:['\u2019]|(?<=\d)\.(?=\d)){_LETTERS})*")
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_SPELLED = {str(number): name for number, name in enumerate(_NUMBERS.split())}
# Losing or gaining one of these does not change what is asked. Prepositions do.
_MINOR = "a an the and then that is of it please um uhm uh er like you know"
_MINOR_WORDS = frozenset(_MINOR.split())


@functools.lru_cache(maxsize=1 << 14)
def words(text: str) -> tuple[str, ...]:
    """What is scored: in lower case, without punctuation, and with 0 to 20 spelled out."""
    return tuple(map(_plain, _written(text)))


def is_keyword(word: str) -> bool:
    return word not in _MINOR_WORDS


def keywords(text: str) -> frozenset[str]:
    return frozenset(filter(is_keyword, words(text)))


def in_form_of(instruction: str, transcript: str) -> str:
    """The transcript's words, in the case and punctuation of the benchmark's own instruction.

    Otherwise a policy would be marked down for Whisper's capital letter and full stop.
    """
    if words(transcript) == words(instruction):
        return instruction
    own = _written(instruction)
    spellings = {_plain(word): word for word in own[1:]}
    text = " ".join(spellings.get(_plain(word), word.lower()) for word in _written(transcript))
    if instruction.isupper():
        text = text.upper()
    elif instruction[:1].isupper():
        text = text[:1].upper() + text[1:]
    return text and text + instruction[len(instruction.rstrip(".!?")) :]


def _written(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).replace("\u2019", "'"))


def _plain(word: str) -> str:
    return _SPELLED.get(word, word.lower())
