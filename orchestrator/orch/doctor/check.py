"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    # A note is about something that only some sweeps need.
    status: Literal["ok", "note", "problem"]
    finding: str
    fix: str = ""
