"""The command line that every service shares."""

import argparse
import contextlib
import logging
import os
import shlex
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NoReturn, TypeVar

from orch_common.errors import OrchError
from orch_common.options import call_with_options, parse_pairs
from orch_common.server import Server
from orch_common.servicers import Servicer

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
    arguments = parser().parse_args()
    with exit_on_error():
        chosen = call_with_options(options, given_options(arguments.option))
        if not arguments.download_only:
            run_server(kind, lambda: build(chosen), arguments)
        if download is not None:
            download(chosen)
    sys.exit(0)


def parser() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser()
    flags.add_argument("--listen", default=DEFAULT_ADDRESS, help="host:port or unix:PATH")
    flags.add_argument("--insecure", action="store_true", help="let other machines connect")
    flags.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    flags.add_argument("--download-only", action="store_true", help="fetch weights, then exit")
    flags.add_argument("--lifeline", action="store_true", help="exit when standard input closes")
    return flags


def given_options(flags: Sequence[str]) -> Mapping[str, str]:
    """ORCH_OPTIONS holds more KEY=VALUE words, which stay out of the process list."""
    return parse_pairs([*shlex.split(os.environ.get("ORCH_OPTIONS", "")), *flags])


def run_server(
    kind: type[Servicer], build: Callable[[], Servicer], arguments: argparse.Namespace
) -> NoReturn:
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if arguments.lifeline:
        threading.Thread(target=_die_with_stdin, daemon=True).start()
    server = Server(kind.service, arguments.listen, arguments.insecure)
    with contextlib.closing(server), contextlib.suppress(KeyboardInterrupt):
        server.serve(build())
        print(f"Serving {kind.service.name} on {server.address}", file=sys.stderr, flush=True)
        threading.Event().wait()
    # A normal exit would wait for any call that is stuck in a model.
    os._exit(0)


@contextlib.contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except OrchError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def _die_with_stdin() -> None:
    """The pipe closes however its holder dies, `kill -9` included."""
    while os.read(0, 1024):
        pass
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
