"""A robot server on a pseudo-terminal, with the MuJoCo arm behind it, and its operator."""

import json
import os
import pty
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from orch.launch.environments import environment
from tests.support import ORCH, ROOT, wait_until

SERVICE = ROOT / "services/robot"
LIMIT = {"low": -1, "high": 1, "step": 0.1, "home": 0}
SETTINGS = {
    "limits": {"shoulder": LIMIT, "elbow": LIMIT},
    "tasks": [{"instruction": "reach right", "setup": "Put the cup on the mark."}],
    "episodes": 1,
    "max_steps": 12,
    # A busy test machine must not trip these by itself.
    "heartbeat_s": 10,
    "max_action_age_s": 60,
}


class Operator:
    def __init__(self, terminal):
        self.terminal, self.screen, self.position = terminal, "", 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self):
        with suppress(OSError):
            while shown := os.read(self.terminal, 4096):
                self.screen += shown.decode(errors="replace")

    def expect(self, pattern):
        def shown():
            assert "Traceback" not in self.screen, self.screen
            return re.compile(pattern).search(self.screen, self.position)

        match = wait_until(shown, timeout_s=180)
        self.position = match.end()
        return match

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def answer(self, pattern, line=""):
        self.expect(pattern)
        self.type(f"{line}\n")

    def begin(self):
        self.answer("move the arm home")
        self.answer("Enter to start")
        self.expect("Running")

    def trial(self, verdict="s"):
        self.begin()
        self.answer("Verdict", verdict)

    def approve_everything(self, verdict=lambda: "s"):
        """In the background, until the server goes."""

        def work():
            with suppress(OSError, AssertionError):
                while True:
                    asked = self.expect("type resume|press Enter|Verdict")[0]
                    answers = {"type resume": lambda: "resume", "Verdict": verdict}
                    self.type(answers.get(asked, str)() + "\n")

        threading.Thread(target=work, daemon=True).start()


class Bench:
    def __init__(self, folder, operator, server):
        self.folder, self.operator, self.server = folder, operator, server
        self.address = f"unix:{folder}/robot"

    def commands(self, kind=None):
        lines = (self.folder / "log").read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if kind in (None, entry["kind"])]


@contextmanager
def robot(lerobot=False, **settings):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="robot-")))
        socket = folder / "arm"
        physics = environment(ROOT / "services/sim", print)
        arm = [physics, Path(__file__).with_name("arm_process.py"), socket, folder / "log"]
        stack.enter_context(_running(arm, stdin=subprocess.PIPE))
        wait_until(socket.exists)
        key, field, name = ("driver", "object", "arm_driver:ArmDriver")
        if lerobot:
            key, field, name = ("lerobot", "type", "lerobot_arm:MujocoArm")
        driver = {key: {field: f"tests.robot.{name}", "socket": str(socket)}}
        (folder / "robot.json").write_text(json.dumps(SETTINGS | driver | settings))
        terminal, line = pty.openpty()
        stack.callback(os.close, terminal)
        server = stack.enter_context(_server(folder, line, lerobot))
        os.close(line)
        operator = Operator(terminal)
        if lerobot:
            operator.answer("Rest or support the arm")
        yield Bench(folder, operator, server)


def _server(folder, line, lerobot):
    """Only LeRobot needs the service's own environment, which holds torch."""
    (folder / "tests").symlink_to(ROOT / "tests")
    command = [sys.executable, "-m", "orch_robot", "--option", "config=robot.json"]
    if lerobot:
        environment(SERVICE, print)
        command = [ORCH, "robot", "robot.json"]
    command += ["--listen", f"unix:{folder}/robot"]
    streams = {"stdin": line, "stdout": line, "stderr": line}
    return _running(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(SERVICE)}, **streams)


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()
