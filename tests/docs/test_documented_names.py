"""The manual names the commands, flags and files that exist, and no others."""

import re

import click
import pytest
from markdown.extensions.toc import slugify

from orch.cli import main
from orch_common.launch import parser
from tests.docs.pages import PAGES, every_command, text
from tests.support import ROOT

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
MANUAL = "\n".join(map(text, PAGES))


def flags(name):
    if name in {"serve", "robot"}:  # these pass theirs on to the parser of every service
        return set(FLAG.findall(parser().format_help()))
    context = click.Context(main)
    options = main.get_command(context, name).get_params(context)
    # Of `--video/--no-video`, the one that changes the default.
    return {
        flag
        for each in options
        for flag in (each.secondary_opts or each.opts)
        if FLAG.fullmatch(flag)
    }


@pytest.mark.parametrize("page", PAGES)
def test_each_command_has_the_flags_that_it_is_given(page):
    for line in every_command(page):
        name = line.split()[1]
        if name[0].isalpha():
            assert set(FLAG.findall(line)) <= flags(name), line


@pytest.mark.parametrize("name", main.list_commands(click.Context(main)))
def test_each_command_and_flag_is_in_the_manual(name):
    assert f"orch {name}" in MANUAL
    assert flags(name) - set(FLAG.findall(MANUAL)) == set()


def test_each_file_that_is_named_exists():
    named = re.findall(r"(?<![\w/])(?:examples|benchmarks|scripts|tests)/[\w./]*\w", MANUAL)
    modules = re.findall(r"-m (benchmarks\.\w+)", MANUAL)
    paths = {*named, *(f"{module.replace('.', '/')}.py" for module in modules)}
    assert {path for path in paths if not (ROOT / path).exists()} == {"tests/services/NAME"}


def test_the_readme_links_to_every_page_and_to_headings_that_exist():
    """mkdocs checks the other pages' links."""
    links = re.findall(r"\]\((docs/[\w-]+\.md)#?([\w-]*)\)", text("README.md"))
    assert {page for page, _ in links} == set(PAGES) - {"README.md"}
    for page, anchor in links:
        headings = re.findall(r"^#+ (.*)", text(page), re.MULTILINE)
        assert anchor in {"", *(slugify(heading, "-") for heading in headings)}, page
