"""Server addresses: `host:port`, `tls://host:port` or `unix:PATH`."""

import ipaddress
import re

TLS_PREFIX = "tls://"

_HOST_PORT = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})", re.ASCII)
_MAX_PORT = 65535


def is_address(text: str) -> bool:
    if text.startswith("unix:"):
        return text != "unix:"
    match = _HOST_PORT.fullmatch(text.removeprefix(TLS_PREFIX))
    return match is not None and int(match[2]) <= _MAX_PORT


def is_local(address: str) -> bool:
    """Whether only this machine can reach it."""
    if address.startswith("unix:"):
        return True
    host = address.removeprefix(TLS_PREFIX).rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
