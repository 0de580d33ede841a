"""Sentences as unit vectors, from all-MiniLM-L6-v2 on ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from orch.extras import require_extra
from orch_common.errors import SetupError, describe_error
from orch_common.values import Vector

MODEL = "Xenova/all-MiniLM-L6-v2"


class Embedder:
    def __init__(self) -> None:
        require_extra("cluster", "Clustering")
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer

        # The file sets the truncation, and pads every sentence to that length for no gain.
        tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._model = InferenceSession(
            _fetch("onnx/model.onnx"), providers=["CPUExecutionProvider"]
        )

    def embed(self, sentences: Sequence[str]) -> Vector:
        sums = np.array([self._token_vectors(sentence).sum(axis=0) for sentence in sentences])
        vectors: Vector = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors

    def _token_vectors(self, sentence: str) -> Vector:
        ids = np.array([self._tokenizer.encode(sentence).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vectors: Vector = self._model.run(None, inputs)[0][0]
        return vectors


def _fetch(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MODEL, name), str):
        return cached
    try:
        return str(hf_hub_download(MODEL, name))
    except OSError as error:
        raise SetupError(f"Cannot download {MODEL} (90 MB): {describe_error(error)}") from error
