"""A compose project of its own, which leaves a developer's running one alone."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support import ROOT

SERVICES = ("sim", "policy", "asr", "tts")


def run(*command, **options):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


class Stack:
    def __init__(self):
        project = f"orch-test-{os.getpid()}"
        self.ports = dict(zip(SERVICES, _free_ports(len(SERVICES)), strict=True))
        # These take precedence over .env.
        self.variables = os.environ | {
            "COMPOSE_PROJECT_NAME": project,
            "COMPOSE_FILE": "compose.yaml",
            "ORCH_COMPOSE_PROJECT": project,
            "ORCH_POLICY": "scripted",
            **{f"ORCH_{name.upper()}_PORT": str(port) for name, port in self.ports.items()},
            **{f"ORCH_{name.upper()}_OPTIONS": "" for name in SERVICES},
            "ORCH_ASR_OPTIONS": "model=openai/whisper-tiny",
        }

    def compose(self, *arguments, **variables):
        return run("docker", "compose", *arguments, env=self.variables | variables)

    def address(self, service):
        return f"127.0.0.1:{self.ports[service]}"

    def inspect(self, service):
        container = self.compose("ps", "--all", "--quiet", service).strip()
        return json.loads(run("docker", "inspect", container))[0]

    def build(self, dockerfile, tag, context="."):
        """With the base image and network that the services are built with."""
        build = json.loads(self.compose("config", "--format", "json"))["services"]["sim"]["build"]
        base = f"BASE_IMAGE={build['args']['BASE_IMAGE']}"
        flags = "--network", build["network"], "--build-arg", base, "--file", dockerfile
        run("docker", "build", *flags, "--tag", tag, context)


@contextmanager
def own_stack():
    """Its containers, network and volumes are removed afterwards. Images stay, as a cache."""
    run("scripts/docker/setup.sh")
    stack = Stack()
    try:
        yield stack
    finally:
        stack.compose("--profile", "tts", "down", "--volumes")


def _free_ports(count):
    """Below the ephemeral range, so that no connection takes one while its container is down."""
    ports = []
    for port in range(20000 + os.getpid() % 1000 * 10, 32000):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            ports.append(port)
        if len(ports) == count:
            break
    return ports
