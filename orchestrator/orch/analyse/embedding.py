"""Sentences as unit vectors, from all-MiniLM-L6-v2 on ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from orch_common.errors import SetupError, describe_error
from orch_common.values import Vector

MODEL = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 128
_BATCH = 64


class Embedder:
    def __init__(self) -> None:
        try:
            from onnxruntime import InferenceSession
            from tokenizers import Tokenizer
        except ImportError:
            raise SetupError("Clustering needs: pip install 'vla-orch[cluster]'") from None
        self._tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._model = InferenceSession(
            _fetch("onnx/model.onnx"), providers=["CPUExecutionProvider"]
        )

    def embed(self, sentences: Sequence[str]) -> Vector:
        starts = range(0, len(sentences), _BATCH)
        return np.concatenate([self._batch(sentences[at : at + _BATCH]) for at in starts])

    def _batch(self, sentences: Sequence[str]) -> Vector:
        encoded = self._tokenizer.encode_batch(sentences)
        ids = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (self._model.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        vectors: Vector = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors


def _fetch(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MODEL, name), str):
        return cached
    try:
        return str(hf_hub_download(MODEL, name))
    except OSError as error:
        raise SetupError(f"Cannot download {MODEL} (90 MB): {describe_error(error)}") from error
