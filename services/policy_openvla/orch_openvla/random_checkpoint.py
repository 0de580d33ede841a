"""Write a checkpoint of OpenVLA's architecture with random weights, for tests and benchmarks.

python -m orch_openvla.random_checkpoint FOLDER [--full-size]
"""

import argparse
import json
import math
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from orch_openvla.actions import ActionBins
from orch_openvla.architecture import DINO, SIGLIP, SUPPORTED, Architecture, Llama
from orch_openvla.prompt import CLOSING, OPENING, WORD_BOUNDARY

TINY = Architecture(
    (replace(DINO, width=32, depth=4), replace(SIGLIP, width=48, depth=5)),
    Llama(hidden_size=64, intermediate_size=128, num_hidden_layers=2, num_attention_heads=4),
)
SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
SHARDS = 4
# Each is one token, so that LIBERO's prompts come out about as long as with Llama 2's tokenizer.
WORDS = """In What action should the robot take to pick up black bowl between plate and place it on
in of open close top middle drawer cabinet wooden next from table center box stove put both basket
turn push front cookie wine bottle white mug left right"""
PREPROCESSOR = {
    "use_fused_vision_backbone": True,
    "image_resize_strategy": "resize-naive",
    "input_sizes": [[3, 224, 224]] * 2,
    "interpolations": ["bicubic"] * 2,
    "means": [[0.484375, 0.455078125, 0.40625], [0.5] * 3],
    "stds": [[0.228515625, 0.2236328125, 0.224609375], [0.5] * 3],
}


def write_checkpoint(
    folder: Path, architecture: Architecture = TINY, suites: Sequence[str] = SUITES, seed: int = 0
) -> Path:
    """The same arguments give the same weights on any machine and library version."""
    folder.mkdir(parents=True, exist_ok=True)
    text_config = {k: v for k, v in asdict(architecture.llama).items() if k != "rms_norm_eps"}
    config = SUPPORTED | {
        "text_config": {"model_type": "llama", "pad_token_id": 32000, **text_config},
        "norm_stats": {suite: {"action": _statistics(suite)} for suite in suites},
    }
    files = {
        "config.json": config,
        "preprocessor_config.json": PREPROCESSOR,
        "tokenizer.json": _tokenizer(),
        "model.safetensors.index.json": _write_shards(folder, architecture, seed),
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def _write_shards(folder: Path, architecture: Architecture, seed: int) -> object:
    shapes = architecture.shapes()
    weight_map: dict[str, str] = {}
    with ThreadPoolExecutor() as pool:
        for shard in range(SHARDS):
            file = f"model-{shard + 1:05}-of-{SHARDS:05}.safetensors"
            names = sorted(shapes)[shard::SHARDS]
            tensors = pool.map(lambda name: _tensor(name, shapes[name], seed), names)
            save_file(dict(zip(names, tensors, strict=True)), folder / file, {"format": "pt"})
            weight_map |= dict.fromkeys(names, file)
    return {"metadata": {}, "weight_map": weight_map}


def _tensor(name: str, shape: tuple[int, ...], seed: int) -> torch.Tensor:
    """Scaled so that every part of the model shows in the action; the usual 0.02 hides most."""
    bits = np.random.PCG64([seed, zlib.crc32(name.encode())]).random_raw(-(-math.prod(shape) // 4))
    uniform = bits.view(np.int16)[: math.prod(shape)].reshape(shape) / np.float32(2**15)
    if name.endswith(".bias"):
        values = 0.1 * uniform
    elif len(shape) == 1:
        values = 1 + 0.5 * uniform
    elif name.endswith(("embed_tokens.weight", "_token", "pos_embed")):
        values = math.sqrt(3) * uniform
    else:
        gain = 2 if name.endswith(("q_proj.weight", "k_proj.weight")) else 1
        values = gain * math.sqrt(3 / math.prod(shape[1:])) * uniform
    if name.endswith("lm_head.weight"):
        bins = ActionBins()
        values[: bins.end - bins.count] *= 0.3
        values[bins.end :] *= 0.3
    return torch.from_numpy(values).to(torch.bfloat16)


def _statistics(suite: str) -> object:
    reach = 0.3 + zlib.crc32(suite.encode()) % 100 / 200
    return {
        "q01": [-reach, -0.6, -0.9, -0.1, -0.2, -0.15, 0.0],
        "q99": [0.9, reach, 0.9, 0.1, 0.15, 0.2, 1.0],
        "mask": [True] * 6 + [False],
    }


def _tokenizer() -> object:
    """Byte-fallback BPE of Llama 2's size, with the prompt's pieces at Llama 2's indices."""
    space = "\N{LOWER ONE EIGHTH BLOCK}"
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    pieces += map(chr, range(33, 127))
    merges = {
        space + word[: end + 1]: f"{space}{word[:end]} {word[end]}"
        for word in WORDS.split()
        for end in range(len(word))
    }
    merges |= {"Ou": "O u", "Out": "Ou t"}
    pieces += merges
    pieces += [f"<unused{index}>" for index in range(len(pieces), ActionBins().end)]
    pieces[WORD_BOUNDARY] = space
    prompt = "_In : _What _action _should _the _robot _take _to ? <0x0A> Out :".replace("_", space)
    for piece, index in zip(prompt.split(), OPENING + CLOSING, strict=True):
        pieces[pieces.index(piece)], pieces[index] = pieces[index], piece
    begin, text = ({"SpecialToken": {"id": "<s>", "type_id": 0}}, {"id": "A", "type_id": 0})
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "Prepend", "prepend": space},
                {"type": "Replace", "pattern": {"String": " "}, "content": space},
            ],
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [begin, {"Sequence": text}],
            "pair": [begin, {"Sequence": text}, begin, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
        },
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "byte_fallback": True,
            "vocab": {piece: index for index, piece in enumerate(pieces)},
            "merges": list(merges.values()),
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--full-size", action="store_true", help="7.5 B parameters, 15 GB")
    arguments = parser.parse_args()
    write_checkpoint(arguments.folder, Architecture() if arguments.full_size else TINY)
