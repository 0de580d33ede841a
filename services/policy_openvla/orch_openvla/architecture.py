"""The sizes of an OpenVLA model, and the tensors that its checkpoint must hold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import timm
import torch

from orch_openvla.frames import MODEL_SIZE

Shapes = Mapping[str, tuple[int, ...]]

# Other values of these describe models that this module does not compute.
SUPPORTED = {
    "model_type": "openvla",
    "vision_backbone_id": "dinosiglip-vit-so-224px",
    "llm_backbone_id": "llama2-7b-pure",
    "n_action_bins": 256,
    "pad_to_multiple_of": 64,
}


@dataclass(frozen=True)
class Tower:
    prefix: str
    timm_id: str
    width: int
    depth: int

    def resized_to(self, stored: Shapes) -> "Tower":
        """config.json names a tower without sizing it, so the tensors decide."""
        positions = stored.get(f"{self.prefix}pos_embed")
        if positions is None:
            raise ValueError(f"the checkpoint lacks {self.prefix}pos_embed")
        blocks = {name.split(".")[3] for name in stored if name.startswith(f"{self.prefix}blocks.")}
        return Tower(self.prefix, self.timm_id, positions[-1], len(blocks))

    def empty(self) -> torch.nn.Module:
        with torch.device("meta"):
            return timm.create_model(
                self.timm_id,
                num_classes=0,
                img_size=MODEL_SIZE,
                embed_dim=self.width,
                depth=self.depth,
                weight_init="skip",
            )

    def stored_name(self, timm_name: str) -> str:
        return self.prefix + timm_name.replace(".gamma", ".scale_factor")

    def shapes(self) -> Shapes:
        return {self.stored_name(k): tuple(v.shape) for k, v in self.empty().state_dict().items()}


DINO = Tower("vision_backbone.featurizer.", "vit_large_patch14_reg4_dinov2.lvd142m", 1024, 24)
SIGLIP = Tower("vision_backbone.fused_featurizer.", "vit_so400m_patch14_siglip_224", 1152, 27)


@dataclass(frozen=True)
class Llama:
    """The published `text_config` leaves these to the defaults of transformers' LlamaConfig."""

    vocab_size: int = 32064
    hidden_size: int = 4096
    intermediate_size: int = 11008
    num_hidden_layers: int = 32
    num_attention_heads: int = 32
    rms_norm_eps: float = 1e-6  # Not Llama 2's own 1e-5.
    rope_theta: float = 10000.0

    def shapes(self) -> Shapes:
        width, inner = self.hidden_size, self.intermediate_size
        layer: dict[str, tuple[int, ...]] = {
            **{f"self_attn.{part}_proj": (width, width) for part in "qkvo"},
            "mlp.gate_proj": (inner, width),
            "mlp.up_proj": (inner, width),
            "mlp.down_proj": (width, inner),
            "input_layernorm": (width,),
            "post_attention_layernorm": (width,),
        }
        shapes: dict[str, tuple[int, ...]] = {
            "model.embed_tokens": (self.vocab_size, width),
            "model.norm": (width,),
            "lm_head": (self.vocab_size, width),
        }
        for index in range(self.num_hidden_layers):
            shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
        return {f"language_model.{name}.weight": shape for name, shape in shapes.items()}


@dataclass(frozen=True)
class Architecture:
    """By default, that of the published 7B checkpoints."""

    towers: tuple[Tower, ...] = (DINO, SIGLIP)
    llama: Llama = Llama()

    @classmethod
    def read(cls, folder: Path, stored: Shapes) -> Self:
        config = json.loads((folder / "config.json").read_bytes())
        for key, wanted in SUPPORTED.items():
            if config.get(key) != wanted:
                raise ValueError(f"{folder}: {key} is {config.get(key)!r}; need {wanted!r}")
        text = config.get("text_config", {})
        if text.get("rope_scaling") or text.get("hidden_act", "silu") != "silu":
            raise ValueError(f"{folder}: scaled RoPE and other activations are not supported")
        llama = Llama(**{f.name: text[f.name] for f in fields(Llama) if f.name in text})
        if llama.vocab_size != Llama.vocab_size:
            raise ValueError(f"{folder}: vocab_size is {llama.vocab_size}; need {Llama.vocab_size}")
        architecture = cls((DINO.resized_to(stored), SIGLIP.resized_to(stored)), llama)
        architecture.check(stored)
        return architecture

    def shapes(self) -> Shapes:
        shapes = dict(self.llama.shapes())
        for tower in self.towers:
            shapes |= tower.shapes()
        seen = sum(tower.width for tower in self.towers)
        widths = [seen, 4 * seen, self.llama.hidden_size, self.llama.hidden_size]
        for index in (1, 2, 3):
            shapes[f"projector.fc{index}.weight"] = (widths[index], widths[index - 1])
            shapes[f"projector.fc{index}.bias"] = (widths[index],)
        return shapes

    def check(self, stored: Shapes) -> None:
        """A tensor that is absent, left over or misshapen would give wrong actions silently."""
        wanted = self.shapes()
        faults = [
            f"{name} is {stored.get(name, 'absent')}, should be {wanted.get(name, 'absent')}"
            for name in sorted({*wanted, *stored})
            if wanted.get(name) != stored.get(name)
        ]
        if faults:
            raise ValueError(f"{len(faults)} tensors do not fit OpenVLA: {'; '.join(faults[:3])}")
