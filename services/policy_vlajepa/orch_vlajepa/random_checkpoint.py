"""Write a tiny LeRobot checkpoint with random weights, for tests.

    python -m orch_vlajepa.random_checkpoint FOLDER [--type vla_jepa|act]

A VLA-JEPA checkpoint names its backbones by absolute path, so it cannot be moved afterwards.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
import transformers
from lerobot.configs import FeatureType, PolicyFeature, PreTrainedConfig
from lerobot.policies import get_policy_class, make_policy_config, make_pre_post_processors

SPECIAL = ("im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad")
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n"
)
SIDE = 128  # pixels
CAMERAS = ("observation.images.image", "observation.images.image2")


def write_vla_jepa(folder: Path) -> Path:
    torch.manual_seed(0)
    folder = folder.absolute()
    return write_policy(
        folder,
        "vla_jepa",
        qwen_model_name=str(_write_qwen(folder / "qwen")),
        jepa_encoder_name=str(_write_video_encoder(folder / "vjepa2")),
        action_model_type="DiT-test",
        action_hidden_size=32,
        action_num_layers=2,
        predictor_depth=1,
        predictor_num_heads=2,
        resize_images_to=(224, 224),
        binarize_gripper_action=True,
        pre_snap_gripper_action=True,
    )


def write_act(folder: Path, **changes: Any) -> Path:
    sizes = {"dim_model": 32, "dim_feedforward": 64, "n_heads": 2, "n_encoder_layers": 1}
    steps = {"chunk_size": 8, "n_action_steps": 5}
    plain = {"use_vae": False, "pretrained_backbone_weights": None}
    return write_policy(folder, "act", **(sizes | steps | plain | changes))


def write_policy(folder: Path, kind: str, **settings: Any) -> Path:
    """A policy for LIBERO's two cameras, state and action, with made-up statistics."""
    torch.manual_seed(0)
    inputs = {name: PolicyFeature(FeatureType.VISUAL, (3, SIDE, SIDE)) for name in CAMERAS}
    inputs["observation.state"] = PolicyFeature(FeatureType.STATE, (8,))
    outputs = {"action": PolicyFeature(FeatureType.ACTION, (7,))}
    features = {"input_features": inputs, "output_features": outputs}
    config = make_policy_config(kind, device="cpu", **(features | settings))
    get_policy_class(kind)(config).save_pretrained(folder)
    for processor in make_pre_post_processors(config, dataset_stats=_statistics(config)):
        processor.save_pretrained(folder)
    return folder


def _statistics(config: PreTrainedConfig) -> dict[str, dict[str, torch.Tensor]]:
    statistics = {}
    for name, feature in (config.input_features | config.output_features).items():
        shape = (3, 1, 1) if feature.type == FeatureType.VISUAL else feature.shape
        spread = 0.3 + 0.2 * torch.rand(shape)
        bounds = {"min": -2 * spread, "q01": -2 * spread, "max": 2 * spread, "q99": 2 * spread}
        statistics[name] = {"mean": 0.2 * torch.rand(shape), "std": spread, **bounds}
    # As in LIBERO's training data for VLA-JEPA, the gripper runs from 0 to 1.
    statistics["action"]["min"][-1], statistics["action"]["max"][-1] = 0, 1
    return statistics


def byte_tokenizer(**settings: Any) -> transformers.Qwen2Tokenizer:
    # The printable characters that byte-level BPE uses for the 256 bytes.
    symbols = map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)])
    vocabulary = {symbol: index for index, symbol in enumerate(symbols)}
    return transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], **settings)


def _write_qwen(folder: Path) -> Path:
    tokenizer = byte_tokenizer()
    tokenizer.add_tokens([f"<|{name}|>" for name in SPECIAL], special_tokens=True)
    patches = {"patch_size": 16, "merge_size": 2, "temporal_patch_size": 2}
    transformers.Qwen3VLProcessor(
        image_processor=transformers.Qwen2VLImageProcessor(**patches),
        video_processor=transformers.Qwen3VLVideoProcessor(**patches),
        tokenizer=tokenizer,
        chat_template=CHAT_TEMPLATE,
    ).save_pretrained(folder)
    ids = {
        f"{name.removesuffix('_pad')}_token_id": tokenizer.convert_tokens_to_ids(f"<|{name}|>")
        for name in SPECIAL[2:]
    }
    rope = {"rope_type": "default", "mrope_section": [4, 2, 2], "mrope_interleaved": True}
    text = {
        "vocab_size": 320,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "rope_parameters": rope | {"rope_theta": 10000.0},
        "initializer_range": 0.12,
    }
    vision = {
        "depth": 2,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_heads": 2,
        "out_hidden_size": 64,
        "deepstack_visual_indexes": [0],
        "initializer_range": 0.12,
    }
    config = transformers.Qwen3VLConfig(
        text_config=text, vision_config=vision, tie_word_embeddings=True, **ids
    )
    transformers.Qwen3VLForConditionalGeneration(config).save_pretrained(folder)
    return folder


def _write_video_encoder(folder: Path) -> Path:
    encoder = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2}
    predictor = {f"pred_{name}": size for name, size in encoder.items()}
    config = transformers.VJEPA2Config(crop_size=64, **encoder, **predictor)
    transformers.VJEPA2Model(config).save_pretrained(folder)
    transformers.VJEPA2VideoProcessor(crop_size=64).save_pretrained(folder)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--type", choices=["vla_jepa", "act"], default="vla_jepa")
    arguments = parser.parse_args()
    if arguments.type == "act":
        write_act(arguments.folder)
    else:
        write_vla_jepa(arguments.folder)
