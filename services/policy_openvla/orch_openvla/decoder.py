"""Greedy Llama decoding of a fixed number of tokens.

No shape or branch here depends on a tensor's values and nothing waits for the device, so a whole
generation can be recorded as one CUDA graph.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import embedding, linear, rms_norm, silu
from torch.nn.functional import scaled_dot_product_attention as attention

from orch_openvla.architecture import Llama
from orch_openvla.weights import Weights

# From a layer's cache and the new queries, keys and values, all [row, head, position, element].
Attend = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

MASK_ALIGNMENT = 16  # Attention kernels copy a mask whose length is not a multiple of this.


class Layer:
    def __init__(self, llama: Llama, weights: Weights, index: int) -> None:
        def read(*names: str) -> Tensor:
            prefix = f"language_model.model.layers.{index}"
            return torch.cat([weights[f"{prefix}.{name}.weight"] for name in names])

        self._llama = llama
        self._attention_norm = read("input_layernorm")
        self._qkv = read("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
        self._out = read("self_attn.o_proj")
        self._mlp_norm = read("post_attention_layernorm")
        self._gate, self._up = read("mlp.gate_proj"), read("mlp.up_proj")
        self._down = read("mlp.down_proj")

    def update(self, hidden: Tensor, cos: Tensor, sin: Tensor, cache: Tensor, how: Attend) -> None:
        """Add this layer's output to `hidden`, [row, position, width], in place."""
        qkv = linear(_norm(hidden, self._attention_norm, self._llama), self._qkv)
        qkv = qkv.unflatten(-1, (3, self._llama.num_attention_heads, -1))
        halves = qkv[:, :, :2].unflatten(-1, (2, -1))
        turned = (halves * cos).addcmul_(halves.flip(-2), sin).flatten(-2)
        query, key, value = (x.transpose(1, 2) for x in (*turned.unbind(2), qkv[:, :, 2]))
        flat = hidden.flatten(0, 1)
        flat.addmm_(how(cache, query, key, value).transpose(1, 2).reshape_as(flat), self._out.T)
        normed = _norm(flat, self._mlp_norm, self._llama)
        gated = silu(linear(normed, self._gate), inplace=True).mul_(linear(normed, self._up))
        flat.addmm_(gated, self._down.T)


class Decoder:
    def __init__(self, llama: Llama, weights: Weights) -> None:
        self._llama = llama
        self._embeddings = weights["language_model.model.embed_tokens.weight"]
        self._layers = [Layer(llama, weights, index) for index in range(llama.num_hidden_layers)]
        self._norm = weights["language_model.model.norm.weight"]
        self._head = weights["language_model.lm_head.weight"]
        self._head_size = llama.hidden_size // llama.num_attention_heads
        exponents = torch.arange(0, self._head_size, 2) / self._head_size
        self._frequencies = (1 / llama.rope_theta**exponents).to(weights.device)

    def embed(self, tokens: Tensor) -> Tensor:
        return embedding(tokens, self._embeddings)

    def generate(self, prefix: Tensor, lengths: Tensor, count: int) -> Tensor:
        """The logits of the next `count` tokens, [row, token, vocabulary]. Overwrites `prefix`.

        Rows are padded on the right, where causal attention ignores the padding without a mask.
        Generated tokens are cached after the padding, but take the positions that follow the text.
        """
        rows, width, _ = prefix.shape
        cache = self._empty_cache(prefix, count)
        slots = torch.arange(cache.shape[-2], device=prefix.device)
        self._run(prefix, slots[None, :width], cache, _attend_prefix)
        logits = [self._logits(prefix[torch.arange(rows, device=prefix.device), lengths - 1])]
        mask = prefix.new_zeros(rows, 1, 1, len(slots))
        mask.masked_fill_(slots >= lengths[:, None, None, None], -torch.inf)
        for step in range(count - 1):
            hidden = self.embed(logits[-1].argmax(-1, keepdim=True))
            mask[..., width + step].zero_()
            attend = partial(_attend_cached, width + step, mask)
            self._run(hidden, lengths[:, None] + step, cache, attend)
            logits.append(self._logits(hidden[:, 0]))
        return torch.stack(logits, 1)

    def _empty_cache(self, prefix: Tensor, count: int) -> Tensor:
        """[layer, key or value, row, head, slot, element]"""
        rows, width, _ = prefix.shape
        slots = -(-(width + count - 1) // MASK_ALIGNMENT) * MASK_ALIGNMENT
        heads = self._llama.num_attention_heads
        cache = prefix.new_empty(len(self._layers), 2, rows, heads, slots, self._head_size)
        cache[..., width:, :].zero_()  # A mask does not hide NaN.
        return cache

    def _run(self, hidden: Tensor, positions: Tensor, cache: Tensor, attend: Attend) -> None:
        angles = positions[..., None, None, None, None] * self._frequencies
        cos, sin = angles.cos().to(hidden.dtype), angles.sin().to(hidden.dtype)
        signed_sin = torch.cat([-sin, sin], -2)
        for layer, layer_cache in zip(self._layers, cache, strict=True):
            layer.update(hidden, cos, signed_sin, layer_cache, attend)

    def _logits(self, hidden: Tensor) -> Tensor:
        return linear(_norm(hidden, self._norm, self._llama), self._head)


def _attend_prefix(cache: Tensor, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    _store(cache, 0, key, value)
    return attention(query, key, value, is_causal=True)


def _attend_cached(
    slot: int, mask: Tensor, cache: Tensor, query: Tensor, key: Tensor, value: Tensor
) -> Tensor:
    _store(cache, slot, key, value)
    return attention(query, cache[0], cache[1], attn_mask=mask)


def _store(cache: Tensor, slot: int, key: Tensor, value: Tensor) -> None:
    keys, values = cache.narrow(-2, slot, key.shape[-2])
    keys.copy_(key)
    values.copy_(value)


def _norm(hidden: Tensor, weight: Tensor, llama: Llama) -> Tensor:
    return rms_norm(hidden, weight.shape, weight, llama.rms_norm_eps)
