"""Converts a Whisper checkpoint from Transformers' format to CTranslate2's, without torch."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import tokenizers
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray

from orch_common.errors import BadInputError

_LANGUAGE_TOKEN = re.compile(r"<\|[a-z]{2,3}\|>")
_TIMESTAMP_STEP_S = 0.02
_SIZES = ("encoder_layers", "encoder_attention_heads", "decoder_layers", "decoder_attention_heads")


def weight_files(folder: Path) -> list[Path]:
    whole = folder / "model.safetensors"
    return [whole] if whole.is_file() else sorted(folder.glob("model-*-of-*.safetensors"))


def convert(source: Path, target: Path) -> None:
    try:
        config = _json(source / "config.json")
        if config.get("model_type") != "whisper":
            raise BadInputError(f"it is a {config.get('model_type')} model, not Whisper")
        tokenizer = _tokenizer(source)
        spec = WhisperSpec(*(config[size] for size in _SIZES))
        _fill(spec, _Weights(source))
        _configure(spec, config | _json(source / "generation_config.json"), tokenizer)
    except (ValueError, KeyError, safetensors.SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise BadInputError(f"Cannot convert {source}: {cause}.") from None
    spec.validate()
    # It loads as any other type, at half the size of float32.
    spec.optimize(quantization="float16")
    spec.save(str(target))
    tokenizer.save(str(target / "tokenizer.json"))
    features = {"feature_size": config["num_mel_bins"]}
    (target / "preprocessor_config.json").write_text(json.dumps(features))


class _Weights:
    def __init__(self, folder: Path) -> None:
        self._arrays = {
            name.removeprefix("model."): _array(tensor)
            for file in weight_files(folder)
            for name, tensor in safetensors.deserialize(file.read_bytes())
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name]

    def get(self, name: str, default: NDArray[Any]) -> NDArray[Any]:
        return self._arrays.get(name, default)

    def layer(self, spec: Any, *names: str) -> None:
        """Several layers are stacked into one. Attention's keys have no bias."""
        weights = [self[f"{name}.weight"] for name in names]
        zeros = np.zeros(len(weights[0]), weights[0].dtype)
        spec.weight = np.concatenate(weights)
        spec.bias = np.concatenate([self.get(f"{name}.bias", zeros) for name in names])

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]


def _array(tensor: dict[str, Any]) -> NDArray[np.float16]:
    if tensor["dtype"] == "BF16":  # the upper half of a float32; NumPy has no such type
        values = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
    elif tensor["dtype"] in ("F16", "F32"):
        values = np.frombuffer(tensor["data"], "<f2" if tensor["dtype"] == "F16" else "<f4")
    else:
        raise BadInputError(f"it has weights of type {tensor['dtype']}, not floats")
    return np.asarray(values.reshape(tensor["shape"]), np.float16)


def _fill(spec: Any, weights: _Weights) -> None:
    weights.layer(spec.encoder.conv1, "encoder.conv1")
    weights.layer(spec.encoder.conv2, "encoder.conv2")
    embeddings = weights["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = embeddings
    spec.decoder.projection.weight = weights.get("proj_out.weight", embeddings)
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        weights.norm(stack.layer_norm, f"{side}.layer_norm")
        for number, block in enumerate(stack.layer):
            _fill_block(block, weights, f"{side}.layers.{number}")


def _fill_block(block: Any, weights: _Weights, name: str) -> None:
    attentions = [(block.self_attention, "self_attn", ["q k v", "out"])]
    if name.startswith("decoder"):
        attentions.append((block.attention, "encoder_attn", ["q", "k v", "out"]))
    for attention, kind, stacks in attentions:
        weights.norm(attention.layer_norm, f"{name}.{kind}_layer_norm")
        for linear, parts in zip(attention.linear, stacks, strict=True):
            weights.layer(linear, *(f"{name}.{kind}.{part}_proj" for part in parts.split()))
    weights.norm(block.ffn.layer_norm, f"{name}.final_layer_norm")
    weights.layer(block.ffn.linear_0, f"{name}.fc1")
    weights.layer(block.ffn.linear_1, f"{name}.fc2")


def _configure(spec: Any, config: dict[str, Any], tokenizer: Any) -> None:
    ids: dict[str, int] = tokenizer.get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    # Older tokenizers leave out the timestamps, which come last.
    tokens += [f"<|{n * _TIMESTAMP_STEP_S:.2f}|>" for n in range(config["vocab_size"] - len(ids))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.lang_ids = [ids[token] for token in tokens if _LANGUAGE_TOKEN.fullmatch(token)]
    spec.config.alignment_heads = config.get("alignment_heads") or []


def _tokenizer(folder: Path) -> Any:
    """A fine-tune saved with the slow tokenizer has its parts, but no tokenizer.json."""
    if (folder / "tokenizer.json").is_file():
        return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    parts = [folder / name for name in ("vocab.json", "merges.txt", "added_tokens.json")]
    if not all(part.is_file() for part in parts):
        raise BadInputError("it has no tokenizer; save the processor into the same folder")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE.from_file(*map(str, parts[:2])))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    added = _json(parts[2])
    tokenizer.add_special_tokens(sorted(added, key=added.__getitem__))
    return tokenizer


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
