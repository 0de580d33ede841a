"""The instruction as tokens."""

from pathlib import Path

from tokenizers import Tokenizer

from orch_common.errors import BadInputError

BEGIN = 1
WORD_BOUNDARY = 29871
# What Llama 2's tokenizer makes of the text before and after the instruction.
OPENING = (512, 29901, 1724, 3158, 881, 278, 19964, 2125, 304)
CLOSING = (29973, 13, 3744, 29901)
# Llama 2 was fine-tuned on 2,048 positions; the image takes 256 and the action 7.
MAX_TOKENS = 2048 - 256 - 7


class Prompter:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        probe = self.tokens("go")[1:-1]
        if (probe[: len(OPENING)], probe[-len(CLOSING) :]) != (OPENING, CLOSING):
            raise ValueError(f"tokenizer.json is not Llama 2's: the prompt became {probe}")

    def tokens(self, instruction: str) -> tuple[int, ...]:
        text = f"In: What action should the robot take to {instruction.lower()}?\nOut:"
        ids = [BEGIN, *self._tokenizer.encode(text, add_special_tokens=False).ids]
        # In training a space came between "Out:" and the action.
        if ids[-1] != WORD_BOUNDARY:
            ids.append(WORD_BOUNDARY)
        if len(ids) > MAX_TOKENS:
            raise BadInputError(f"The prompt has {len(ids)} tokens; OpenVLA takes {MAX_TOKENS}.")
        return tuple(ids)
