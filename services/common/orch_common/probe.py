"""A container's health check: `python -m orch_common.probe` exits with 0 if its server is ready.

It runs every few seconds, so it imports as little as it can.
"""

import os
import sys
from typing import Any

import grpc

# A socket on which the server also listens, so that the check needs no address and no certificate.
SOCKET_VARIABLE = "ORCH_PROBE_SOCKET"

_SERVING = b"\x08\x01"  # HealthCheckResponse(status=SERVING)
_TIMEOUT_S = 10


def main() -> str | None:
    """Returns what is wrong."""
    with grpc.insecure_channel(f"unix:{os.environ[SOCKET_VARIABLE]}") as channel:
        check: Any = channel.unary_unary("/grpc.health.v1.Health/Check")
        try:
            answer = check(b"", timeout=_TIMEOUT_S)
        except grpc.RpcError as error:
            return f"No answer: {error.details()}"
    return None if answer == _SERVING else "Still loading."


if __name__ == "__main__":
    sys.exit(main())
