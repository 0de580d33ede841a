"""Datasets on the Hugging Face Hub."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RevisionNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars

from orch.datasets.readers.lerobot_meta import INFO, Meta
from orch.progress import Progress
from orch_common.checkpoints import HUB_ERRORS
from orch_common.errors import BadInputError, OrchError, SetupError

_NAME = re.compile(r"(\w[\w.-]*)/[\w.-]+(@\S+)?")
_DENIED, _ABSENT = (401, 403), 404
_PARALLEL_DOWNLOADS = 8


def is_hub_name(text: str) -> bool:
    """`owner/name` or `owner/name@revision`, unless it could be a mistyped local path."""
    match = _NAME.fullmatch(text)
    return match is not None and not Path(match[1]).exists()


@contextmanager
def asking(repo: str, subject: str) -> Iterator[None]:
    """Turns the hub's refusals into advice. `subject` is what was asked for."""
    try:
        yield
    except HfHubHTTPError as error:
        raise _refusal(error, repo, subject) from None
    except HFValidationError as error:
        raise BadInputError(str(error)) from None
    except HUB_ERRORS as error:
        raise SetupError(
            f"Cannot get {subject} from the hub: {error}\n"
            "Finished files are kept. Check the network, and run the same command again."
        ) from None


def _refusal(error: HfHubHTTPError, repo: str, subject: str) -> OrchError:
    status, page = error.response.status_code, f"https://huggingface.co/datasets/{repo}"
    if isinstance(error, RevisionNotFoundError):
        return BadInputError(f"{repo} has no such revision.")
    if status == _ABSENT:
        return BadInputError(f"The hub has no {subject}.")
    if status in _DENIED and huggingface_hub.get_token():
        return SetupError(
            f"Your token has no access to {repo}. Accept its terms at {page}, and check that the "
            "token is valid and may read gated repositories."
        )
    if status in _DENIED:
        return SetupError(
            f"{repo} is gated, private or misspelt, and no token was found. Accept its terms at "
            f"{page}, then set HF_TOKEN or run `hf auth login`."
        )
    return SetupError(f"The hub answered {status} when asked for {subject}. Try again later.")


class HubDataset:
    """A LeRobot dataset in the hub's cache. At first only its metadata is there."""

    def __init__(self, name: str) -> None:
        self.repo, _, revision = name.partition("@")
        self.root = self._download(revision or None, ["meta/*"])
        self._commit = self.root.name
        if not (self.root / INFO).exists():
            raise BadInputError(f"{self.repo} is not a LeRobot dataset: it has no {INFO}.")

    def fetch(self, episodes: set[int | None] | None, video: bool, progress: Progress) -> None:
        """The files of these episodes, or of all."""
        if episodes is None:
            self._download(self._commit, ["data/*", "videos/*"] if video else ["data/*"])
            return
        # Not as patterns, each of which the hub's client would try on every file of the dataset.
        files = set(self._files(episodes, video))
        disable_progress_bars()
        pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
        try:
            with asking(self.repo, f"dataset {self.repo}"), progress.counting("files") as advance:
                for done, _ in enumerate(pool.map(self._download_file, files), 1):
                    advance(done, len(files))
        finally:
            pool.shutdown(cancel_futures=True)

    def _download_file(self, file: str) -> None:
        """Reading reports a file that the dataset lacks, as it does for a folder on disk."""
        try:
            huggingface_hub.hf_hub_download(
                self.repo, file, repo_type="dataset", revision=self._commit
            )
        except HfHubHTTPError as error:
            if error.response.status_code != _ABSENT:
                raise

    def _files(self, episodes: set[int | None], video: bool) -> Iterator[str]:
        meta = Meta(self.root)
        listed = (each for table in meta.tables() for each in meta.episodes(table))
        for each in islice((each for each in listed if each.index in episodes), len(episodes)):
            yield each.data
            yield from (file for file, _ in each.videos.values() if video)

    def _download(self, revision: str | None, patterns: list[str]) -> Path:
        with asking(self.repo, f"dataset {self.repo}"):
            folder = huggingface_hub.snapshot_download(
                self.repo, repo_type="dataset", revision=revision, allow_patterns=patterns
            )
        return Path(folder)
