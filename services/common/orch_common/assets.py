"""LIBERO's meshes and textures: found, fetched or copied, and always checked against digests."""

import contextlib
import functools
import hashlib
import http.client
import os
import threading
import urllib.parse
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from orch_common.cache import cache_dir
from orch_common.disk import PARTIAL, appearing, in_turn, writing
from orch_common.errors import SetupError
from orch_common.identity import sha256

# The commit of LIBERO's repository that the digests describe.
COMMIT = "8f1084e3132a39270c3a13ebe37270a43ece2a01"
_REPOSITORY = "Lifelong-Robot-Learning/LIBERO"
_TIMEOUT_S = 30
_PARALLEL_DOWNLOADS = 8
_TRIES = 3  # of a transfer that breaks off
_BLOCK_BYTES = 1 << 16
_MAX_FILE_BYTES = 64 << 20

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
    with writing(cache_dir()), _one_at_a_time():
        if not _receipt(folder).exists():
            wrong = wrong_files(folder, digests())
            if wrong and os.environ.get("ORCH_LIBERO_ASSETS"):
                raise _incomplete(f"ORCH_LIBERO_ASSETS names {folder}, where", wrong)
            if wrong and os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
                raise _incomplete(f"HF_HUB_OFFLINE forbids downloads, and in {folder},", wrong)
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


def _one_at_a_time() -> contextlib.AbstractContextManager[int]:
    """Every worker of a simulator asks for the assets at the same moment."""
    return in_turn(cache_dir() / "verified-assets" / ".lock")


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
    with writing(cache_dir()), _one_at_a_time():
        needed = wrong_files(folder, digests())
        for done, name in enumerate(needed, 1):
            keep_if_right((source / name).read_bytes(), folder / name, needed[name])
            if progress:
                progress(done, len(needed))
    return folder


def download(
    folder: Path, wanted: Digests, urls: Sequence[str], progress: Progress | None = None
) -> None:
    """Each file comes from the first of `urls` that has it unchanged. Finished files are kept."""
    for left_by_a_crash in folder.rglob(PARTIAL) if wanted else ():
        left_by_a_crash.unlink()
    pool, ended = ThreadPoolExecutor(_PARALLEL_DOWNLOADS), threading.Event()
    try:
        fetches = pool.map(lambda name: _fetch(folder, name, wanted[name], urls, ended), wanted)
        for done, _ in enumerate(fetches, 1):
            if progress:
                progress(done, len(wanted))
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)


def _fetch(
    folder: Path, name: str, digest: str, urls: Sequence[str], ended: threading.Event
) -> None:
    failures = {}
    for url in (f"{base}/{urllib.parse.quote(name)}" for base in urls):
        for _ in range(_TRIES):
            try:
                content = _read(url, ended)
            except (ConnectionError, http.client.HTTPException):
                failures[url] = "the transfer broke off"
                continue
            except OSError as error:
                failures[url] = str(error)
                break
            if keep_if_right(content, folder / name, digest):
                return
            failures[url] = "its content has changed"
            break
    tried = "".join(f"\n  {url}: {failure}" for url, failure in failures.items())
    raise SetupError(
        f"Cannot download LIBERO's assets into {folder}:{tried}\n"
        f"Finished files are kept, so the same command goes on from here. {_REMEDY}"
    )


def _read(url: str, ended: threading.Event) -> bytes:
    content = bytearray()
    if not ended.is_set():
        with urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response:
            while not ended.is_set() and (block := response.read1(_BLOCK_BYTES)):
                content += block
                if len(content) > _MAX_FILE_BYTES:
                    raise OSError("it is far too large")
            if response.length:
                raise http.client.IncompleteRead(b"")
    return bytes(content)


def keep_if_right(content: bytes, target: Path, digest: str) -> bool:
    """Write `content` to `target`, whole or not at all, if it has that digest."""
    if hashlib.sha256(content).hexdigest() != digest:
        return False
    with appearing(target) as file:
        file.write_bytes(content)
    return True


_REMEDY = (
    "To do without a download here: on any machine that is online, run\n"
    f"  git clone https://github.com/{_REPOSITORY} && git -C LIBERO checkout {COMMIT[:7]}\n"
    "bring that folder here, and run `orch assets --from LIBERO`."
)


def _incomplete(place: str, wrong: Digests) -> SetupError:
    return SetupError(
        f"{place} {len(wrong)} of LIBERO's {len(digests())} asset files are missing or changed, "
        f"such as {next(iter(wrong))}.\n{_REMEDY}"
    )
