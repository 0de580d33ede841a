"""Run Python in a folder's locked environment, with pytest at hand.

Usage: python scripts/in_env.py services/sim -m pytest tests/services/sim
"""

import os
import sys
from pathlib import Path

from orch.launch.environments import environment, service_variables

ROOT = Path(__file__).resolve().parents[1]


def say(text: str) -> None:
    print(text, file=sys.stderr)


def main(folder: Path, arguments: list[str]) -> None:
    python = environment(folder, say)
    # pytest stays out of the service's lock. It is pure Python, so any environment can borrow it.
    borrowed = environment(ROOT / "tests/envs/pytest", say).parents[1].glob("lib/*/site-packages")
    variables = service_variables(folder)
    variables["PYTHONPATH"] += "".join(f"{os.pathsep}{each}" for each in (ROOT, *borrowed))
    os.execve(python, [str(python), *arguments], variables)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
