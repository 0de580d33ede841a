"""Tiny random SmolVLA and pi0.5 checkpoints."""

import torch
import transformers
from lerobot.policies.pi05 import modeling_pi05

from orch_vlajepa.random_checkpoint import byte_tokenizer, write_policy

STEPS = {"chunk_size": 6, "n_action_steps": 4}


def write_smolvla(folder, monkeypatch):
    names = ("image_token", "fake_image_token", "global_image_token")
    tokenizer = byte_tokenizer(extra_special_tokens={name: f"<{name}>" for name in names})
    images, videos = transformers.SmolVLMImageProcessor(), transformers.SmolVLMVideoProcessor()
    transformers.SmolVLMProcessor(images, tokenizer, videos).save_pretrained(folder / "vlm")
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    sizes["num_attention_heads"] = 2
    transformers.SmolVLMConfig(
        text_config={"model_type": "llama", "vocab_size": 320, "pad_token_id": 0, **sizes},
        vision_config={"image_size": 64, "patch_size": 16, **sizes},
        pad_token_id=0,
    ).save_pretrained(folder / "vlm")
    settings = {"num_vlm_layers": 2, "num_steps": 2, "resize_imgs_with_padding": (64, 64)}
    return write_policy(folder, "smolvla", vlm_model_name=str(folder / "vlm"), **STEPS, **settings)


def write_pi05(folder, monkeypatch):
    """LeRobot fixes pi0.5's sizes in code, so they are shrunk for as long as the test runs."""
    build = modeling_pi05.PaliGemmaForConditionalGenerationWithPiGemma

    def build_small(config):
        vision = config.vision_config
        vision.hidden_size = vision.intermediate_size = vision.projection_dim = 32
        vision.num_hidden_layers, vision.num_attention_heads = 1, 2
        return build(config=config)

    gemma = modeling_pi05.GemmaConfig(
        32, depth=2, mlp_dim=64, num_heads=8, num_kv_heads=1, head_dim=4
    )
    monkeypatch.setattr(modeling_pi05, "get_gemma_config", lambda variant: gemma)
    monkeypatch.setattr(modeling_pi05, build.__name__, build_small)
    byte_tokenizer().save_pretrained(folder / "tokenizer")
    settings = {"text_tokenizer_name": str(folder / "tokenizer"), "num_inference_steps": 2}
    return write_policy(folder, "pi05", dtype=torch.float32, **STEPS, **settings)


WRITERS = {"smolvla": write_smolvla, "pi05": write_pi05}
