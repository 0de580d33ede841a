"""The command line that every service shares."""

import argparse
import contextlib
import errno
import logging
import os
import shlex
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn, TypeVar

from orch_common import disk, security
from orch_common.adapter import as_policy
from orch_common.errors import BadInputError, OrchError
from orch_common.loading import load_object
from orch_common.options import call_with_options, parse_pairs
from orch_common.server import Server
from orch_common.servicers import PolicyServicer, Servicer

Options = TypeVar("Options")

DEFAULT_ADDRESS = "127.0.0.1:50051"


def launch(
    kind: type[Servicer],
    build: Callable[[Options], Servicer],
    options: Callable[..., Options],
    download: Callable[[Options], None] | None = None,
) -> NoReturn:
    """Run a service until it is stopped.

    `options` is a dataclass of its launch options. `build` may take long: until it returns, the
    server reports that it is loading. `download` fetches what the service needs to run offline.
    """
    flags = parser()
    flags.add_argument("--download-only", action="store_true", help="fetch weights, then exit")
    arguments = flags.parse_args()
    with exit_on_error():
        chosen = call_with_options(options, given_options(arguments.option))
        if not arguments.download_only:
            run_server(kind, lambda: build(chosen), arguments)
        if download is not None:
            _hold_lifeline(arguments)
            download(chosen)
    sys.exit(0)


def serve_policy(argv: Sequence[str], program: str) -> NoReturn:
    """Serve the user's class or function that `argv` names, until it is stopped."""
    flags = parser(program)
    flags.description = "Serve a Python class or function as a policy."
    flags.add_argument("policy", metavar="MODULE:OBJECT", help="MODULE is a name or a .py file")
    arguments = flags.parse_args(argv)

    def build() -> PolicyServicer:
        options = given_options(arguments.option)
        return PolicyServicer(as_policy(load_object(arguments.policy), options))

    with exit_on_error():
        run_server(PolicyServicer, build, arguments)


def parser(program: str | None = None) -> argparse.ArgumentParser:
    """A container is configured through the variables, which leaves its command alone."""
    flags = argparse.ArgumentParser(program, allow_abbrev=False)
    flags.add_argument(
        "--listen",
        default=os.environ.get("ORCH_LISTEN") or DEFAULT_ADDRESS,
        metavar="ADDRESS",
        help="host:port or unix:PATH (ORCH_LISTEN; default %(default)s)",
    )
    flags.add_argument(
        "--option", action="append", default=[], metavar="KEY=VALUE", help="(ORCH_OPTIONS)"
    )
    flags.add_argument("--tls-cert", type=Path, metavar="FILE", help="also needs ORCH_TOKEN")
    flags.add_argument("--tls-key", type=Path, metavar="FILE", help="the certificate's key")
    flags.add_argument(
        "--insecure",
        action="store_true",
        default=os.environ.get("ORCH_INSECURE") == "1",
        help="let other machines connect without TLS or a token (ORCH_INSECURE=1)",
    )
    flags.add_argument("--lifeline", action="store_true", help="exit when standard input closes")
    return flags


def given_options(flags: Sequence[str]) -> Mapping[str, str]:
    """ORCH_OPTIONS holds more KEY=VALUE words, which stay out of the process list."""
    try:
        words = shlex.split(os.environ.get("ORCH_OPTIONS", ""))
    except ValueError as error:
        raise BadInputError(f"ORCH_OPTIONS must be quoted as in a shell: {error}.") from None
    return parse_pairs([*words, *flags])


def _tls(arguments: argparse.Namespace) -> security.Tls | None:
    files = arguments.tls_cert, arguments.tls_key
    if not any(files):
        return None
    if not all(files):
        raise BadInputError("--tls-cert and --tls-key go together.")
    return security.Tls(*files, security.read_token(security.TOKEN_VARIABLE))


def run_server(
    kind: type[Servicer], build: Callable[[], Servicer], arguments: argparse.Namespace
) -> NoReturn:
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _hold_lifeline(arguments)
    server = Server(kind.service, arguments.listen, arguments.insecure, _tls(arguments))
    with contextlib.closing(server), contextlib.suppress(KeyboardInterrupt):
        server.serve(build())
        print(f"Serving {kind.service.name} on {server.address}", file=sys.stderr, flush=True)
        threading.Event().wait()
    sys.stdout.flush()
    # A normal exit would wait for any call that is stuck in a model.
    os._exit(0)


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except OrchError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except PermissionError as error:  # common in a container, which is another user
        print(f"error: {error}. This server runs as user {os.getuid()}.", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in (*disk.FULL, errno.EROFS):
            raise
        print(f"error: {disk.describe_os_error(error)}", file=sys.stderr)
        sys.exit(2)


def _hold_lifeline(arguments: argparse.Namespace) -> None:
    if arguments.lifeline:
        threading.Thread(target=_die_with_stdin, daemon=True).start()


def _die_with_stdin() -> None:
    """The pipe closes however its holder dies, `kill -9` included."""
    while os.read(0, 1024):
        pass
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
