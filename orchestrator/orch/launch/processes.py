"""A service in a child process, on a private Unix socket."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence

from orch.launch.catalogue import service_folder
from orch.launch.environments import environment, service_variables
from orch.plan.targets import Service
from orch.progress import Progress
from orch_common.errors import SetupError

_LOG_TAIL_LINES = 20
# A socket's path is limited to about 104 bytes, and gRPC reads it as a URI. A TMPDIR may not fit.
_FIT_FOR_SOCKETS = re.compile(r"[\w/.-]{1,60}", re.ASCII)
_NOTICE = "notice: "


class LocalService:
    """Dies with this process, however that ends."""

    def __init__(
        self,
        service: Service,
        options: Mapping[str, str],
        progress: Progress,
        suites: Sequence[str] = (),
    ) -> None:
        self._name, self._progress = service.folder, progress
        self._command, self._variables = service_command(service, options, suites, progress)
        parent = None if _FIT_FOR_SOCKETS.fullmatch(tempfile.gettempdir()) else "/tmp"
        self._folder = tempfile.mkdtemp(prefix=f"orch-{self._name}-", dir=parent)
        self.address = f"unix:{self._folder}/socket"
        self._lock = threading.Lock()
        self._closed = False
        self._spawn()

    def _spawn(self) -> None:
        # Its own process group: Ctrl-C reaches only orch, and one signal ends all of its workers.
        self._process = subprocess.Popen(
            [*self._command, "--listen", self.address, "--lifeline"],
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
        )
        self._log: list[str] = []
        self._reader = threading.Thread(target=self._read_log, args=[self._process], daemon=True)
        self._reader.start()

    def _read_log(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout is not None
        with process.stdout:
            for line in map(str.rstrip, process.stdout):
                self._log = [*self._log[1 - _LOG_TAIL_LINES :], line]
                if line.startswith(_NOTICE) or os.environ.get("ORCH_VERBOSE"):
                    self._progress.say(f"{self._name}: {line.removeprefix(_NOTICE)}")

    def require_running(self) -> None:
        with self._lock:
            if self._process.poll() is None:
                return
            self._kill()
        self._reader.join(timeout=5)
        log = "\n".join(self._log)
        _, refused, reason = f"\n{log}".rpartition("\nerror: ")
        status = self._process.returncode
        raise SetupError(reason if refused else f"{self._name} exited with status {status}:\n{log}")

    def revive(self) -> bool:
        """Whether it had ended. It is started again, unless it was closed."""
        with self._lock:
            ended = self._process.poll() is not None
            if ended and not self._closed:
                self._progress.say(f"{self._name} died or hung; starting it again.")
                self._kill()
                self._spawn()
            return ended

    def abort(self) -> None:
        """End one that hangs, so that `revive` starts it again."""
        with self._lock:
            self._kill()

    def _kill(self) -> None:
        assert self._process.stdin is not None
        if self._process.stdin.closed:
            return
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.stdin.close()
        self._process.wait()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._kill()
        shutil.rmtree(self._folder, ignore_errors=True)


def download(
    service: Service, options: Mapping[str, str], suites: Sequence[str], progress: Progress
) -> None:
    """Build the service's environment, and have it fetch its weights for those suites."""
    command, variables = service_command(service, options, suites, progress)
    command += ["--download-only", "--lifeline"]
    # Leaving the block closes its lifeline.
    with subprocess.Popen(
        command, env=variables, stdin=subprocess.PIPE, stdout=2, process_group=0
    ) as process:
        status = process.wait()
    if status:
        raise SetupError(f"{service.folder} could not download what it needs.")


def service_command(
    service: Service, options: Mapping[str, str], suites: Sequence[str], progress: Progress
) -> tuple[list[str], dict[str, str]]:
    folder = service_folder(service)
    words = shlex.join(f"{key}={value}" for key, value in options.items())
    variables = service_variables(folder) | {"ORCH_OPTIONS": words, "ORCH_SUITES": ",".join(suites)}
    variables["PYTHONUNBUFFERED"] = "1"
    return [str(environment(folder, progress.say)), "-m", service.package], variables
