"""LIBERO's meshes and textures: found, fetched or copied, and always checked against digests."""

import contextlib
import fcntl
import functools
import hashlib
import http.client
import os
import shutil
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from orch_common.cache import cache_dir
from orch_common.errors import SetupError
from orch_common.identity import sha256

# The commit of LIBERO's repository that the digests describe.
COMMIT = "8f1084e3132a39270c3a13ebe37270a43ece2a01"
_REPOSITORY = "Lifelong-Robot-Learning/LIBERO"
_TIMEOUT_S = 30
_PARALLEL_DOWNLOADS = 8

# Called with the number of files done and the number to do.
Progress = Callable[[int, int], None]
Digests = Mapping[str, str]


@functools.cache
def digests() -> Digests:
    """SHA-256 by relative path."""
    lines = Path(__file__).with_name("libero-assets.sha256").read_text().splitlines()
    return {name: digest for digest, name in (line.split(maxsplit=1) for line in lines)}


def assets_folder() -> Path:
    chosen = os.environ.get("ORCH_LIBERO_ASSETS")
    return Path(chosen).expanduser().absolute() if chosen else cache_dir() / "libero-assets"


def libero_assets(progress: Progress | None = None) -> Path:
    """A folder of verified assets. Fills the cache if need be, but never a user's own folder."""
    folder = assets_folder()
    if _receipt(folder).exists():
        return folder
    with _one_at_a_time():
        if not _receipt(folder).exists():
            wrong = wrong_files(folder, digests())
            if wrong and os.environ.get("ORCH_LIBERO_ASSETS"):
                raise _incomplete(f"ORCH_LIBERO_ASSETS names {folder}, where", wrong)
            download(folder, wrong, sources(), progress)
            _receipt(folder).touch()
    return folder


def _receipt(folder: Path) -> Path:
    """A file that exists if the folder was verified and nothing in it has been touched since."""
    state = hashlib.sha256(bytes(folder))
    for name, digest in digests().items():
        with contextlib.suppress(OSError):
            file = (folder / name).stat()
            state.update(f"{digest} {file.st_size} {file.st_ctime_ns}".encode())
    return cache_dir() / "verified-assets" / state.hexdigest()[:32]


@contextlib.contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Every worker of a simulator asks for the assets at the same moment."""
    lock = cache_dir() / "verified-assets" / ".lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def wrong_files(folder: Path, expected: Digests) -> dict[str, str]:
    """Those that are missing or have other content."""
    return {
        name: digest
        for name, digest in expected.items()
        if not (folder / name).is_file() or sha256(folder / name) != digest
    }


def sources() -> list[str]:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    return [
        f"{hub}/datasets/lerobot/libero-assets/resolve/main",
        f"https://raw.githubusercontent.com/{_REPOSITORY}/{COMMIT}/libero/libero/assets",
    ]


def copy_assets(source: Path, progress: Progress | None = None) -> Path:
    """Fill the cache from an assets folder, or from a checkout of LIBERO."""
    nested = [source / "libero/libero/assets", source / "assets"]
    source = next((each for each in nested if each.is_dir()), source)
    folder = cache_dir() / "libero-assets"
    if wrong := wrong_files(source, digests()):
        raise _incomplete(f"In {source},", wrong)
    needed = wrong_files(folder, digests())
    for done, (name, digest) in enumerate(needed.items(), 1):
        with (source / name).open("rb") as content:
            keep_if_right(content, folder / name, digest)
        if progress:
            progress(done, len(needed))
    return folder


def download(
    folder: Path, wanted: Digests, urls: Sequence[str], progress: Progress | None = None
) -> None:
    """Each file comes from the first of `urls` that has it unchanged. Finished files are kept."""
    pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
    try:
        fetches = pool.map(lambda name: _fetch(folder, name, wanted[name], urls), wanted)
        for done, _ in enumerate(fetches, 1):
            if progress:
                progress(done, len(wanted))
    finally:
        pool.shutdown(cancel_futures=True)


def _fetch(folder: Path, name: str, digest: str, urls: Sequence[str]) -> None:
    failures = []
    for base in urls:
        url = f"{base}/{urllib.parse.quote(name)}"
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response:
                if keep_if_right(response, folder / name, digest):
                    return
            failures.append(f"{url}: its content has changed")
        except (OSError, http.client.HTTPException) as error:
            failures.append(f"{url}: {error}")
    tried = "".join(f"\n  {failure}" for failure in failures)
    raise SetupError(f"Cannot download LIBERO's assets into {folder}:{tried}\n{_REMEDY}")


def keep_if_right(content: IO[bytes], target: Path, digest: str) -> bool:
    """Write `content` to `target`, whole or not at all, if it has that digest."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        partial = Path(scratch) / "file"
        with partial.open("wb") as file:
            shutil.copyfileobj(content, file)
        if sha256(partial) != digest:
            return False
        partial.replace(target)
        return True


_REMEDY = (
    "On any machine that is online, run\n"
    f"  git clone https://github.com/{_REPOSITORY} && git -C LIBERO checkout {COMMIT[:7]}\n"
    "bring that folder here, and run `orch assets --from LIBERO`."
)


def _incomplete(place: str, wrong: Digests) -> SetupError:
    return SetupError(
        f"{place} {len(wrong)} of LIBERO's {len(digests())} asset files are missing or changed, "
        f"such as {next(iter(wrong))}.\n{_REMEDY}"
    )
