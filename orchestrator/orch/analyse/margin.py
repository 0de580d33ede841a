"""How much worse a candidate may be, in percentage points, and still pass the gate."""

from orch_common.errors import BadInputError

DEFAULT_MARGIN = 5.0


def require_margin(margin: float) -> float:
    if not 0 < margin <= 100:
        raise BadInputError(
            f"The margin is in percentage points, above 0 and up to 100, not {margin}."
        )
    return margin
