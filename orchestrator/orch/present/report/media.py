"""The files beside a page."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from orch_common.disk import writing


@dataclass(frozen=True)
class Media:
    """The folder beside a page that holds its video and sound."""

    folder: Path

    @classmethod
    def beside(cls, page: Path) -> "Media":
        return cls(page.with_name(f"{page.stem}_files"))

    def path(self, key: str, suffix: str) -> Path:
        """Where to write a file. `key` may be any text, such as an episode's id."""
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:20]}{suffix}"

    def url(self, file: Path) -> str:
        return quote(f"{self.folder.name}/{file.name}")
