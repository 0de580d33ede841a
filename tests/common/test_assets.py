import errno
import functools
import hashlib
import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import orch
from orch_common import assets
from orch_common.errors import SetupError

FILES = {"a/one file.obj": b"one", "b/two.png": b"two", "three.xml": b"three"}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


class Site(SimpleHTTPRequestHandler):
    def copyfile(self, source, outputfile):
        """Breaks off a transfer for each file in the folder breaks/."""
        for marker in Path(self.directory).glob("breaks/*") if "three" in self.path else ():
            marker.unlink()
            return outputfile.write(source.read(2))
        return super().copyfile(source, outputfile)


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A folder served over HTTP, whose hub/ and repository/ stand in for the two sources."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    handler = functools.partial(Site, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(assets, "sources", lambda: [f"{url}/hub", f"{url}/repository"])
        monkeypatch.setattr(assets, "digests", lambda: digests)
        monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
        for name in ("ORCH_LIBERO_ASSETS", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield tmp_path
        server.shutdown()


def test_files_that_the_hub_lacks_or_changed_come_from_the_repository(site):
    write(site / "hub", {"a/one file.obj": b"one", "b/two.png": b"changed"})
    write(site / "repository", {"b/two.png": b"two", "three.xml": b"three"})
    counts = []
    assert read(assets.libero_assets(lambda *count: counts.append(count))) == FILES
    assert counts[-1] == (3, 3)


def test_a_failed_download_says_what_to_do_and_keeps_only_good_files(site):
    write(site / "hub", FILES | {"three.xml": b"changed"})
    with pytest.raises(SetupError, match=r"(?s)content has changed.*404.*orch assets --from"):
        assets.libero_assets()
    assert read(assets.assets_folder()).keys() == {"a/one file.obj", "b/two.png"}


def test_a_transfer_that_breaks_off_is_tried_again(site):
    write(site / "hub", FILES)
    write(site / "breaks", dict.fromkeys("12345", b""))
    with pytest.raises(SetupError, match=r"(?s)broke off.*Finished files are kept"):
        assets.libero_assets()
    write(assets.assets_folder(), {"b/.killed.partial": b"tw"})
    assert read(assets.libero_assets()) == FILES


def test_the_hubs_offline_switch_forbids_the_download(site, monkeypatch):
    write(site / "hub", FILES)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(SetupError, match="HF_HUB_OFFLINE"):
        assets.libero_assets()


def test_a_full_cache_is_not_blamed_on_the_network(site, monkeypatch):
    def no_room(descriptor):
        raise OSError(errno.ENOSPC, "")

    write(site / "hub", FILES)
    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(SetupError, match=r"^Cannot write .* No space left .* ORCH_CACHE"):
        assets.libero_assets()


def test_a_file_damaged_after_it_was_verified_is_fetched_again(site):
    write(site / "hub", FILES)
    write(assets.libero_assets(), {"three.xml": b"damaged"})
    assert read(assets.libero_assets()) == FILES


def test_assets_are_copied_from_a_checkout_of_libero(site):
    write(site / "LIBERO/libero/libero/assets", FILES | {"extra": b""})
    assert read(orch.fetch_assets(site / "LIBERO")) == FILES


def test_a_users_own_folder_is_checked_and_never_written(site, monkeypatch):
    write(site / "hub", FILES)
    own = write(site / "own", FILES | {"three.xml": b"edited"})
    monkeypatch.setenv("ORCH_LIBERO_ASSETS", str(own))
    with pytest.raises(SetupError, match=r"1 of LIBERO's 3 asset files .* three\.xml"):
        assets.libero_assets()
    assert (own / "three.xml").read_bytes() == b"edited"
