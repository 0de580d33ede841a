"""Weights in a folder or on the Hugging Face hub. For model servers: it needs huggingface_hub."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.constants import HF_HUB_CACHE
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils.tqdm import disable_progress_bars

from orch_common.errors import BadInputError, SetupError
from orch_common.identity import digest
from orch_common.options import user_path

# The hub's client lets through the errors of its HTTP library, which differs between its versions,
# when a proxy refuses or a transfer breaks off. Its Xet transfers raise RuntimeError.
HUB_ERRORS: tuple[type[Exception], ...] = (
    OSError,
    RuntimeError,
    HFValidationError,
    *HfHubHTTPError.__bases__,
)

_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?")
_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class Checkpoint:
    source: str  # a folder, or a repository
    commit: str = ""  # empty for a folder

    @classmethod
    def named(cls, name: str) -> "Checkpoint":
        """From `FOLDER`, `owner/name` or `owner/name@revision`. A branch is fixed to its commit."""
        folder = user_path(name)
        if (folder / "config.json").is_file():
            return cls(str(folder.absolute()))
        if folder.exists():
            raise BadInputError(f"The checkpoint {name} is not a folder that holds config.json.")
        if not (match := _REPOSITORY.fullmatch(name)):
            raise BadInputError(f"The checkpoint {name} is neither a folder nor owner/name.")
        repository, revision = match[1], match[2] or "main"
        return cls(repository, revision if _COMMIT.fullmatch(revision) else _commit(match))

    def identity(self) -> str:
        """A folder's is its content's digest, since training overwrites files in place."""
        return f"{self.source}@{self.commit}" if self.commit else digest(Path(self.source))

    def fetch(self, patterns: Sequence[str] = ("*",)) -> Path:
        """The folder that holds it, after announcing and making any download."""
        if not self.commit:
            return Path(self.source)
        disable_progress_bars()
        self._announce(patterns)
        try:
            return Path(str(self._snapshot(patterns)))
        except HUB_ERRORS as error:
            raise SetupError(
                f"Cannot download {self.identity()}: {_first_line(error)} "
                "A local copy can be given as a folder."
            ) from error

    def _announce(self, patterns: Sequence[str]) -> None:
        try:
            files = self._snapshot(patterns, dry_run=True)
        except HUB_ERRORS:
            return  # Offline, so nothing will be downloaded; the cache may hold everything.
        assert isinstance(files, list)
        if size := sum(file.file_size for file in files if file.will_download):
            amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
            say(f"Downloading {amount} of {self.source} into {HF_HUB_CACHE}.")

    def _snapshot(self, patterns: Sequence[str], dry_run: bool = False) -> object:
        return hub.snapshot_download(
            self.source, revision=self.commit, allow_patterns=list(patterns), dry_run=dry_run
        )


def say(text: str) -> None:
    """orch shows the user such lines of a service's output, and hides the rest."""
    print(f"notice: {text}", file=sys.stderr, flush=True)


def _commit(name: re.Match[str]) -> str:
    try:
        return Path(hub.hf_hub_download(name[1], "config.json", revision=name[2])).parent.name
    except HUB_ERRORS as error:
        raise BadInputError(
            f"The checkpoint {name[0]} is not a folder, nor found on the hub: {_first_line(error)}"
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
