"""TLS and tokens. A token comes from the environment, and travels only inside TLS."""

import hmac
import os
import re
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import grpc

from orch_common import addresses, standard
from orch_common.errors import BadInputError

TOKEN_VARIABLE = "ORCH_TOKEN"
CA_VARIABLE = "ORCH_TLS_CA"

_TOKEN = re.compile(r"[!-~]{16,1024}")


@dataclass(frozen=True)
class Tls:
    """What a server needs to listen beyond its own machine. The files are in PEM form."""

    certificate: Path
    key: Path
    token: str = field(repr=False)

    def credentials(self) -> grpc.ServerCredentials:
        try:  # gRPC would only say that it cannot bind
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.certificate, self.key, "")
        except OSError as error:
            raise BadInputError(
                f"{self.certificate} and {self.key} are not a PEM certificate and its "
                f"unencrypted key: {error}"
            ) from None
        return grpc.ssl_server_credentials([(self.key.read_bytes(), self.certificate.read_bytes())])


def read_token(*variables: str) -> str:
    """From the first of `variables` that is set. No message ever holds it."""
    for variable in variables:
        if token := os.environ.get(variable, "").strip():
            if not _TOKEN.fullmatch(token):
                raise BadInputError(f"{variable} must be 16 to 1024 ASCII characters, no spaces.")
            return token
    raise BadInputError(f"TLS needs a token: set {' or '.join(variables)}.")


def token_variable(address: str) -> str:
    """The variable for one server's token: ORCH_TOKEN_GPU1_50051 for tls://gpu1:50051."""
    name = re.sub(r"\W", "_", address.removeprefix(addresses.TLS_PREFIX))
    return f"{TOKEN_VARIABLE}_{name.upper()}"


def client_credentials(address: str) -> grpc.ChannelCredentials:
    token = read_token(token_variable(address), TOKEN_VARIABLE)
    return grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(_trusted_roots()), grpc.access_token_call_credentials(token)
    )


def _trusted_roots() -> bytes | None:
    """None stands for the public authorities."""
    if not (named := os.environ.get(CA_VARIABLE)):
        return None
    path = Path(named).expanduser()
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        raise BadInputError(f"{CA_VARIABLE} names {path}, no PEM certificate: {error}") from None
    return path.read_bytes()


class TokenGuard(grpc.ServerInterceptor):
    """Refuses a call without the token before reading any of it. Health is open to probes."""

    def __init__(self, token: str) -> None:
        self._expected = f"Bearer {token}".encode()

    def intercept_service(self, continuation: Callable[..., Any], handler_call_details: Any) -> Any:
        given = dict(handler_call_details.invocation_metadata).get("authorization", "")
        is_probe = handler_call_details.method == f"/{standard.HEALTH.full_name}/Check"
        if is_probe or hmac.compare_digest(given.encode(), self._expected):
            return continuation(handler_call_details)
        return grpc.stream_unary_rpc_method_handler(_refuse)


def _refuse(requests: object, context: grpc.ServicerContext) -> NoReturn:
    context.abort(grpc.StatusCode.UNAUTHENTICATED, "The token is missing or wrong.")
