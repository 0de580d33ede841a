"""Checks of the machine itself, which start no service."""

import json
import shutil
import subprocess
import tempfile

from orch.doctor.check import Check
from orch.extras import require_extra
from orch_common import assets
from orch_common.cache import cache_dir
from orch_common.errors import SetupError

_TIMEOUT_S = 30
# The simulator's environment and LIBERO's assets. A model's weights need up to 15 GB more.
_NEEDED_BYTES = 2e9
_NO_DOCKER = "Without it, orch starts its services on this machine."


def check_cache() -> Check:
    folder, fix = cache_dir(), "Free some space, or set ORCH_CACHE to another folder."
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        finding = f"Cannot write to {folder}: {error.strerror}."
        return Check("cache", "problem", finding, "Set ORCH_CACHE to a folder that you own.")
    free = shutil.disk_usage(folder).free
    finding = f"{folder} has {free / 1e9:,.1f} GB free."
    return (
        Check("cache", "ok", finding)
        if free > _NEEDED_BYTES
        else Check("cache", "note", finding, fix)
    )


def check_docker() -> Check:
    if shutil.which("docker") is None:
        fix = "For containers, install it: https://docs.docker.com/engine/install/"
        return Check("docker", "note", f"Not installed. {_NO_DOCKER}", fix)
    if not (version := _output("docker", "version", "--format={{.Server.Version}}")):
        fix = "Start it (`sudo systemctl start docker`), and add yourself to the group `docker`."
        return Check("docker", "note", f"Its daemon does not answer. {_NO_DOCKER}", fix)
    if not _output("docker", "compose", "version"):
        fix = "Install the plugin: https://docs.docker.com/compose/install/"
        return Check("docker", "note", f"Docker {version} has no `docker compose`.", fix)
    return Check("docker", "ok", f"Docker {version}, with Compose.")


def check_gpu() -> Check:
    if shutil.which("nvidia-smi") is None:
        finding = "No NVIDIA GPU. The simulator needs none, but large models are slow without one."
        fix = "Serve the policy on a machine that has one, and give --policy HOST:PORT."
        return Check("gpu", "note", finding, fix)
    found = _output("nvidia-smi", "--query-gpu=name,memory.free", "--format=csv,noheader")
    if not found:
        fix = "Run nvidia-smi to see why. After an upgrade of the driver, reboot."
        return Check("gpu", "problem", "NVIDIA's driver is installed, but finds no GPU.", fix)
    finding = "; ".join(f"{line} free" for line in found.splitlines()) + "."
    runtimes = _output("docker", "info", "--format={{json .Runtimes}}")
    if runtimes and "nvidia" not in json.loads(runtimes) and not shutil.which("nvidia-ctk"):
        fix = "For compose.gpu.yaml, install the NVIDIA Container Toolkit."
        return Check("gpu", "note", f"{finding} Containers cannot use it.", fix)
    return Check("gpu", "ok", finding)


def check_assets() -> Check:
    folder, expected = assets.assets_folder(), assets.digests()
    wrong = assets.wrong_files(folder, expected)
    if not wrong:
        return Check("assets", "ok", f"All {len(expected)} of LIBERO's files are in {folder}.")
    fix = "Run `orch assets`, or `orch assets --from FOLDER` with a checkout of LIBERO."
    if folder.parent != cache_dir():
        fix = f"Point ORCH_LIBERO_ASSETS at a full copy, or unset it. {fix}"
    elif not folder.exists():
        return Check("assets", "note", "Not fetched yet. Only LIBERO's suites need them.", fix)
    finding = (
        f"{len(wrong)} of LIBERO's {len(expected)} files in {folder} are missing or changed, "
        f"such as {next(iter(wrong))}."
    )
    return Check("assets", "problem", finding, fix)


def check_video() -> Check:
    try:
        require_extra("video", "Video")
    except SetupError as error:
        return Check("video", "note", "Reports will have no video.", str(error))
    return Check("video", "ok", "PyAV and Pillow are installed.")


def _output(*command: str) -> str:
    """Empty if the command fails."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.strip()
