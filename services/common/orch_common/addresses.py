"""Server addresses: `host:port` or `unix:PATH`."""

import ipaddress
import re

_HOST_PORT = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})")


def is_address(text: str) -> bool:
    return text.startswith("unix:") or _HOST_PORT.fullmatch(text) is not None


def is_local(address: str) -> bool:
    """Whether only this machine can reach it."""
    if address.startswith("unix:"):
        return True
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
