"""Run OpenVLA's own code on given frames, one at a time: the reference for results and speed.

Needs upstream's environment (transformers 4.40.1, timm 0.9.16, accelerate) and its three
`*_prismatic.py` files. benchmarks/openvla.py starts it.
"""

import argparse
import functools
import importlib
import importlib.util
import json
import sys
import time
import types
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from PIL import Image
from safetensors import safe_open


def import_upstream(code: Path, name: str) -> types.ModuleType:
    """Import one of the files without the training package around it."""
    package = sys.modules.setdefault("upstream", types.ModuleType("upstream"))
    package.__path__ = [str(code)]
    return importlib.import_module(f"upstream.{name}_prismatic")


def size_towers_like(checkpoint: Path) -> None:
    """Upstream always builds full-size towers; a tiny checkpoint needs smaller ones."""
    files = json.loads((checkpoint / "model.safetensors.index.json").read_bytes())["weight_map"]
    create = timm.create_model

    def create_sized(timm_id: str, **options: object) -> torch.nn.Module:
        tower = "vision_backbone." + ("featurizer" if "dinov2" in timm_id else "fused_featurizer")
        shard = safe_open(checkpoint / files[f"{tower}.pos_embed"], framework="pt")
        width = shard.get_slice(f"{tower}.pos_embed").get_shape()[-1]
        depth = len({name.split(".")[3] for name in files if name.startswith(f"{tower}.blocks.")})
        return create(timm_id, embed_dim=width, depth=depth, **options)

    timm.create_model = create_sized


def full_size_shapes(code: Path) -> dict[str, list[int]]:
    config = import_upstream(code, "configuration").OpenVLAConfig(
        vision_backbone_id="dinosiglip-vit-so-224px",
        llm_backbone_id="llama2-7b-pure",
        text_config={"vocab_size": 32064, "pad_token_id": 32000},
    )
    # timm reads this schedule's values while it builds a tower.
    torch.linspace = functools.partial(torch.linspace, device="cpu")
    with torch.device("meta"):
        model = import_upstream(code, "modeling").OpenVLAForActionPrediction(config)
    return {name: list(tensor.shape) for name, tensor in model.state_dict().items()}


def load(code: Path, checkpoint: Path, device: str, dtype: torch.dtype) -> tuple[Any, Any]:
    size_towers_like(checkpoint)
    flash = device != "cpu" and importlib.util.find_spec("flash_attn")
    model = import_upstream(code, "modeling").OpenVLAForActionPrediction.from_pretrained(
        checkpoint,
        config=import_upstream(code, "configuration").OpenVLAConfig.from_pretrained(checkpoint),
        attn_implementation="flash_attention_2" if flash else "sdpa",
        torch_dtype=dtype,
        low_cpu_mem_usage=True,
    )
    processing = import_upstream(code, "processing")
    transformers.PrismaticImageProcessor = processing.PrismaticImageProcessor
    processor = processing.PrismaticProcessor(
        processing.PrismaticImageProcessor.from_pretrained(checkpoint),
        transformers.LlamaTokenizerFast.from_pretrained(checkpoint),
    )
    return model.to(device), processor


def run(arguments: argparse.Namespace) -> None:
    dtype = getattr(torch, arguments.dtype)
    model, processor = load(arguments.code, arguments.checkpoint, arguments.device, dtype)
    model.norm_stats = json.loads(arguments.statistics)
    logits: list[torch.Tensor] = []
    # generate() slices the last position too; this only keeps it.
    model.language_model.lm_head.register_forward_hook(
        lambda _module, _inputs, output: logits.append(output[0, -1].clone())
    )
    samples, actions, seconds = np.load(arguments.samples), [], []
    for frame, instruction in zip(samples["frames"], samples["instructions"], strict=True):
        prompt = f"In: What action should the robot take to {instruction.lower()}?\nOut:"
        inputs = processor(prompt, Image.fromarray(frame)).to(arguments.device, dtype=dtype)
        start = time.perf_counter()
        actions.append(model.predict_action(**inputs, do_sample=False))
        seconds.append(time.perf_counter() - start)
    stacked = torch.stack(logits).float().cpu().numpy().reshape(len(actions), 7, -1)
    np.savez(arguments.out, logits=stacked, actions=actions, seconds=seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("code", type=Path, help="the folder that holds modeling_prismatic.py")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("shapes", help="print the full-size model's tensor shapes")
    runner = commands.add_parser("run")
    for name in ("checkpoint", "samples", "out"):
        runner.add_argument(name, type=Path)
    for name in ("device", "dtype", "statistics"):
        runner.add_argument(name)
    parsed = parser.parse_args()
    if parsed.command == "run":
        run(parsed)
    else:
        for name, shape in sorted(full_size_shapes(parsed.code).items()):
            print(name, *shape)
