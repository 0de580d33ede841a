"""Starts servers the way a user does."""

import os
import subprocess
from contextlib import contextmanager

from tests.support import ROOT


@contextmanager
def served(*command, listen="127.0.0.1:0", **variables):
    """Runs a command that serves at ORCH_LISTEN; gives the address that it announces."""
    environment = os.environ | {"ORCH_LISTEN": listen} | variables
    with subprocess.Popen(
        list(map(str, command)), cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            log = []
            for line in process.stderr:
                if line.startswith("Serving "):
                    break
                log.append(line)
            else:
                raise AssertionError("".join(log))
            yield line.split()[-1]
        finally:
            process.kill()


def outcomes(result, outcome):
    """The message of each check that ended so, by the check's name."""
    return {each.check: each.message for each in result.findings if each.outcome == outcome}
