"""Finds out whether a server can have an address, which gRPC does not.

It takes over a Unix socket that is in use, makes do with ::1 when 127.0.0.1 is taken, and gives no
reason when it fails.
"""

import errno
import os
import socket
from pathlib import Path

from orch_common.errors import SetupError

_MAX_SOCKET_PATH_BYTES = 103  # on macOS; Linux has four more
_TAKEN = "another program is using it"


def require_free(address: str) -> None:
    if address.startswith("unix:"):
        obstacle = _socket_obstacle(Path(address.removeprefix("unix:")))
    else:
        host, _, port = address.rpartition(":")
        obstacle = _port_obstacle(host.strip("[]"), int(port))
    if obstacle:
        raise SetupError(f"Cannot listen on {address}: {obstacle}. Choose another --listen.")


def _socket_obstacle(path: Path) -> str | None:
    if len(os.fsencode(path)) > _MAX_SOCKET_PATH_BYTES:
        return f"a socket's path has at most {_MAX_SOCKET_PATH_BYTES} bytes"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}"
    if not path.is_socket():
        return "a file has that name" if path.exists() else None
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(1)
        return None if client.connect_ex(str(path)) == errno.ECONNREFUSED else _TAKEN


def _port_obstacle(host: str, port: int) -> str | None:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return f"the name {host} is unknown"
    errors = []
    for family, *_, place in found:
        try:
            with socket.socket(family) as trial:
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                trial.bind(place)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return _TAKEN
            errors.append(error.strerror)
    # On a machine without IPv6, gRPC serves [::] over IPv4.
    return errors[0] if len(errors) == len(found) and host != "::" else None
