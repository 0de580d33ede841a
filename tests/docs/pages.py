"""Takes examples from the manual's pages, and runs them as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
# Up to the end of a line that is neither continued nor inside quotes.
ORCH_COMMAND = re.compile(r'^ *(?:\w+=\S+ )*(orch (?:\\\n|"[^"]*"|[^\n])*)', re.MULTILINE)


def text(page):
    return (ROOT / page).read_text()


def blocks(page, language):
    found = [code for kind, code in FENCE.findall(text(page)) if kind == language]
    assert found, f"{page} has no {language} example"
    return found


def commands(*scripts):
    return [command for script in scripts for command in ORCH_COMMAND.findall(script)]


def every_command(page):
    """Those of every block, and those quoted in the prose."""
    fenced = [code for _, code in FENCE.findall(text(page))]
    return commands(*fenced, *re.findall(r"`([^`]+)`", FENCE.sub("", text(page))))


def run(folder, *command, status=0):
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def follow(folder, lines, **added):
    """Run each line, which must exit as its comment says. `added` has flags for a subcommand."""
    printed = ""
    for line in lines:
        command, _, comment = line.partition("  # ")
        stated = re.match(r"exits (\d)", comment)
        script = f"{command} {added.get(command.split()[1], '')}"
        printed += run(folder, "bash", "-c", script, status=int(stated[1]) if stated else 0)
    return printed
