"""Other projects' running policy servers, as Policy objects."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from orch.extras import require_extra
from orch_common.errors import BadInputError, unknown_name
from orch_common.interfaces import Policy
from orch_common.options import call_with_options

SCHEMES = ("openpi", "vla-eval")
DEFAULT_PORT = 8000


def connect(url: str, options: Mapping[str, str] | None = None) -> Policy:
    """`url` is `openpi://host:port` or `vla-eval://host:port`."""
    scheme, address = _parse(url)
    require_extra("bridges", url)
    from orch.bridges import openpi, vla_eval

    if scheme == "openpi":
        return openpi.OpenPi(address, call_with_options(openpi.Options, options or {}))
    return vla_eval.VlaEval(address, call_with_options(vla_eval.Options, options or {}))


def _parse(url: str) -> tuple[str, str]:
    malformed = BadInputError("A bridge is written openpi://host:port or vla-eval://host:port.")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise malformed from None
    if parts.scheme not in SCHEMES:
        raise unknown_name("bridge", parts.scheme, SCHEMES)
    if not parts.hostname or parts.username or parts.path.strip("/") or parts.query:
        raise malformed
    return parts.scheme, parts.netloc if port else f"{parts.netloc}:{DEFAULT_PORT}"
