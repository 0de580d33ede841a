"""Loads a LeRobot checkpoint, and refuses those that LeRobot would load wrongly in silence."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from draccus.utils import DraccusException
from lerobot.configs import NormalizationMode, PreTrainedConfig
from lerobot.policies import PreTrainedPolicy, get_policy_class, make_pre_post_processors
from lerobot.processor import (
    NormalizerProcessorStep,
    PolicyProcessorPipeline,
    RenameObservationsProcessorStep,
    UnnormalizerProcessorStep,
)
from safetensors import SafetensorError

from orch_common import published
from orch_common.checkpoints import Checkpoint, say
from orch_common.errors import BadInputError

FILES = ("*.json", "*.safetensors", "*.txt", "*.jinja", "*.model")  # No Python and no pickles.
WORLD_MODEL = ("model.video_encoder.", "model.video_predictor.")
LARGE_PARAMETERS = 10**9
_LOAD_ERRORS = (OSError, ValueError, RuntimeError, ImportError, SafetensorError, DraccusException)


@dataclass(frozen=True)
class Loaded:
    policy: PreTrainedPolicy
    before: PolicyProcessorPipeline
    after: PolicyProcessorPipeline
    renames: Mapping[str, str]  # from the training data's names to the model's
    backbone: str  # the identity of VLA-JEPA's Qwen; empty for other policies


def load(checkpoint: Checkpoint, device: torch.device) -> Loaded:
    folder = checkpoint.fetch(FILES)
    try:
        config = PreTrainedConfig.from_pretrained(folder)
        config.device = str(device)
        backbone = _trim_for_inference(config)
        policy = _load_policy(folder, config)
        before, after, renames = _load_processors(folder, config)
    except _LOAD_ERRORS as error:
        raise BadInputError(f"Cannot serve {checkpoint.source}: {error}") from error
    size = sum(parameter.numel() for parameter in policy.parameters())
    if device.type == "cpu" and size > LARGE_PARAMETERS:
        say(f"{size / 1e9:.1f} B parameters will run on the CPU. A GPU is far faster.")
    return Loaded(policy, before, after, renames, backbone)


def _trim_for_inference(config: PreTrainedConfig) -> str:
    if hasattr(config, "pretrained_backbone_weights"):
        config.pretrained_backbone_weights = None  # The checkpoint replaces ImageNet's weights.
    if config.type != "vla_jepa":
        return ""
    config.enable_world_model = False  # It only shapes training.
    config.reinit_modules = None  # Or tensors of another shape would be left random.
    usual = published.QWEN.startswith(f"{config.qwen_model_name}@")
    qwen = Checkpoint.named(published.QWEN if usual else config.qwen_model_name)
    config.qwen_model_name = str(qwen.fetch(FILES))
    return qwen.identity()


def _load_policy(folder: Path, config: PreTrainedConfig) -> PreTrainedPolicy:
    """LeRobot only logs a missing tensor, and pi0.5's loader swallows every error.

    `strict` is no cure, since it also rejects good checkpoints, so we watch what gets loaded.
    """
    filled: set[str] = set()
    unused: set[str] = set()

    class Watched(get_policy_class(config.type)):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            _admit(self)

        def load_state_dict(self, *arguments: Any, **options: Any) -> Any:
            result = super().load_state_dict(*arguments, **options)
            filled.update(self.state_dict().keys() - set(result.missing_keys))
            unused.update(key for key in result.unexpected_keys if not key.startswith(WORLD_MODEL))
            return result

    policy = Watched.from_pretrained(folder, config=config, strict=False)
    state = policy.state_dict()
    stored = {state[key].data_ptr() for key in filled}  # Tied tensors are stored once.
    missing = {key for key, tensor in state.items() if tensor.data_ptr() not in stored}
    for fault, keys in (("got no weights", missing), ("are not part of the model", unused)):
        if keys:
            raise ValueError(f"{len(keys)} tensors {fault}, such as {min(keys)}.")
    return policy.to(config.device).eval()


def _admit(policy: PreTrainedPolicy) -> None:
    refusal = f"its policy, {policy.config.type}, does not map one observation to a chunk."
    try:
        spec = policy.chunk_inference_spec()
    except (ValueError, NotImplementedError) as error:
        raise ValueError(f"{refusal} {error}") from error
    if not spec.current_observation_only:
        raise ValueError(refusal)


def _load_processors(
    folder: Path, config: PreTrainedConfig
) -> tuple[PolicyProcessorPipeline, PolicyProcessorPipeline, dict[str, str]]:
    device = {"device_processor": {"device": config.device}}
    before, after = make_pre_post_processors(config, folder, preprocessor_overrides=device)
    renames: dict[str, str] = {}
    for step in (*before.steps, *after.steps):
        if isinstance(step, RenameObservationsProcessorStep):
            # The camera mapping already gives each frame the model's name for it.
            renames, step.rename_map = renames | step.rename_map, {}
        if isinstance(step, NormalizerProcessorStep | UnnormalizerProcessorStep):
            _require_statistics(step)
    return before, after, renames


def _require_statistics(step: NormalizerProcessorStep) -> None:
    """LeRobot passes a value through unscaled when it has no statistics for it."""
    for name in step.features.keys() & {"observation.state", "action"}:
        mode = step.norm_map.get(step.features[name].type, NormalizationMode.IDENTITY)
        if mode != NormalizationMode.IDENTITY and name not in (step.stats or {}):
            raise ValueError(f"its processors have no statistics for {name}.")
