from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from orch_common.errors import BadInputError
from orch_common.options import call_with_options, parse_pairs, without_secrets


@dataclass
class Options:
    size: int = 1
    fast: bool = False
    name: str = ""
    cameras: tuple[str, ...] = ()
    folder: Path | None = None
    mode: Literal["plain", "noisy"] = "plain"


def test_options_take_the_type_of_their_parameter():
    words = ["size=3", "fast=True", "name=007", "cameras=a, b", "folder=x=y", "mode=noisy"]
    built = call_with_options(Options, parse_pairs(words))
    assert built == Options(3, True, "007", ("a", "b"), Path("x=y"), "noisy")


def test_unannotated_options_are_json_or_text():
    def factory(gain=1, name=None, tag="a"):
        return gain, name, tag

    assert call_with_options(factory, {"gain": "0.5", "name": "x", "tag": "7"}) == (0.5, "x", "7")


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("sise=3", "Did you mean 'size'"),
        ("size=many", "whole number"),
        ("fast=maybe", "true or false"),
        ("mode=noisey", "Did you mean 'noisy'"),
        ("size", "KEY=VALUE"),
    ],
)
def test_a_bad_option_names_its_cause(word, message):
    with pytest.raises(BadInputError, match=message):
        call_with_options(Options, parse_pairs([word]))


@pytest.mark.parametrize(
    "pair",
    [
        "hf-token=hunter2",
        "authToken=hunter2",
        "aws_secret_access_key=hunter2",
        "url=https://me:hunter2@models.example/v1",
        "url=https://models.example/v1?size=2&api_key=hunter2",
    ],
)
def test_a_secret_is_hidden_however_it_is_spelt(pair):
    plain = {"max_tokens": "9", "unnorm_key": "libero", "checkpoint": "owner/name@main"}
    shown = without_secrets(parse_pairs([pair]) | plain)
    assert "hunter2" not in str(shown) and plain.items() < shown.items()
