"""Frames to Llama embeddings: two towers side by side, then the projector."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn.functional import gelu, linear

from orch_openvla.architecture import Tower
from orch_openvla.weights import Weights


class Vision:
    def __init__(self, folder: Path, towers: Sequence[Tower], weights: Weights) -> None:
        # Read from the file because they are ImageNet's constants rounded to bfloat16.
        processor = json.loads((folder / "preprocessor_config.json").read_bytes())
        self._means, self._stds = (
            torch.tensor(processor[key], device=weights.device)[..., None, None]
            for key in ("means", "stds")
        )
        # A tensor, since CUDA divides by a plain number through its inexact reciprocal.
        self._white = torch.tensor([255.0], device=weights.device)
        self._dtype = weights.dtype
        self._towers = [_load_tower(tower, weights) for tower in towers]
        self._projector = [
            (weights[f"projector.fc{index}.weight"], weights[f"projector.fc{index}.bias"])
            for index in (1, 2, 3)
        ]

    def __call__(self, frames: torch.Tensor) -> torch.Tensor:
        """From uint8 [row, y, x, colour] to [row, patch, width]."""
        pixels = frames.permute(0, 3, 1, 2).contiguous() / self._white
        features = []
        for tower, mean, std in zip(self._towers, self._means, self._stds, strict=True):
            tokens = tower.forward_features(((pixels - mean) / std).to(self._dtype))
            features.append(tokens[:, tower.num_prefix_tokens :])
        first, second, third = self._projector
        return linear(gelu(linear(gelu(linear(torch.cat(features, 2), *first)), *second)), *third)


def _load_tower(tower: Tower, weights: Weights) -> torch.nn.Module:
    module = tower.empty()
    # OpenVLA reads the second-to-last block, with no final norm.
    del module.blocks[-1]
    module.norm, module.attn_pool = torch.nn.Identity(), None
    state = {name: weights[tower.stored_name(name)] for name in module.state_dict()}
    module.load_state_dict(state, assign=True)
    return module.eval().requires_grad_(False)
