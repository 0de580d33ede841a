"""Keeps a container's server to its own host and its fellow containers.

Docker before version 28 forwards the LAN's packets to a port that was published on loopback only.
Those keep their sender's address, while the host's own come from the container's subnet.
"""

import sys
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from urllib.parse import unquote

import grpc

VARIABLE = "ORCH_SUBNET_ONLY"

_ROUTES = Path("/proc/net/route")
# Loopback, and the network from which Docker Desktop passes on its host's calls.
_ALWAYS = ("127.0.0.0/8", "::1/128", "192.168.65.0/24")


class SubnetGuard:
    def __init__(self) -> None:
        self._networks: list[IPv4Network | IPv6Network] = [*map(ip_network, _ALWAYS)]
        for line in _ROUTES.read_text().splitlines()[1:]:
            columns = line.split()
            start, gateway, mask = (_address(columns[each]) for each in (1, 2, 7))
            if int(mask) and not int(gateway):
                self._networks.append(IPv4Network(f"{start}/{mask}"))

    def admit(self, context: grpc.ServicerContext) -> None:
        scheme, _, place = unquote(context.peer()).partition(":")
        if scheme == "unix":
            return
        caller = ip_address(place.rpartition(":")[0].strip("[]"))
        if not any(caller in network for network in self._networks):
            context.abort(
                grpc.StatusCode.PERMISSION_DENIED,
                f"This server answers only its own subnet, not {caller}. To serve other machines, "
                f"give it TLS and a token, and set {VARIABLE}=0.",
            )


def _address(text: str) -> IPv4Address:
    return IPv4Address(int(text, 16).to_bytes(4, sys.byteorder))
