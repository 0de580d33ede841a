"""The published checkpoints that the model servers load by default, at fixed commits."""

from collections.abc import Mapping

_OPENVLA = "openvla/openvla-7b-finetuned-libero"
OPENVLA = {
    "libero_spatial": f"{_OPENVLA}-spatial@962318cec55ac10993ff0f5f43eda9a270b4c873",
    "libero_object": f"{_OPENVLA}-object@287d6cfdf12d07b1449505f66d9bf3550257e9b3",
    "libero_goal": f"{_OPENVLA}-goal@fa5ae1e7509348889295bba8e08621d8b55e9baf",
    "libero_10": f"{_OPENVLA}-10@80970322773f81baa2e22fe495d0487b93a05cfa",
}
VLA_JEPA = "lerobot/VLA-JEPA-LIBERO@735d9f692981e286ade093b5046627eda876e5d0"
QWEN = "Qwen/Qwen3-VL-2B-Instruct@89644892e4d85e24eaac8bacfd4f463576704203"


def per_suite(checkpoints: Mapping[str, str]) -> str:
    """An identity's `checkpoint`, for a policy that has one for each suite."""
    return " ".join(f"{suite}={name}" for suite, name in checkpoints.items())
