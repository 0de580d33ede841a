"""Audio and transcripts that were made before, found by a digest of all that decides them."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from orch.speech.steps import RATE_HZ
from orch_common.audio import Audio
from orch_common.cache import cache_dir
from orch_common.disk import appearing, writing
from orch_common.speech import Transcript

Kept = TypeVar("Kept")

_CHECKSUM_BYTES = 32


class Cache(Generic[Kept]):
    """Safe for many threads and processes. An entry that is damaged is made again."""

    def __init__(
        self, name: str, encode: Callable[[Kept], bytes], decode: Callable[[bytes], Kept]
    ) -> None:
        self._folder = cache_dir() / "speech" / name
        self._encode, self._decode = encode, decode
        self._making: dict[Path, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def get(self, key: object, make: Callable[[], Kept]) -> Kept:
        """`key` is anything that JSON can hold."""
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        file = self._folder / name[:2] / name[2:32]
        with self._lock:
            making = self._making[file]
        with making:
            if (content := _read(file)) is not None:
                return self._decode(content)
            made = make()
            _write(file, self._encode(made))
            return made


def audio_cache() -> Cache[Audio]:
    return Cache(
        "audio",
        lambda audio: audio.samples.tobytes(),
        lambda content: Audio(np.frombuffer(content, np.float32), RATE_HZ),
    )


def transcript_cache() -> Cache[Transcript]:
    return Cache(
        "transcripts",
        lambda transcript: json.dumps(asdict(transcript)).encode(),
        lambda content: Transcript(**json.loads(content)),
    )


def _read(file: Path) -> bytes | None:
    try:
        stored = file.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def _write(file: Path, content: bytes) -> None:
    with writing(file.parent), appearing(file) as partial:
        partial.write_bytes(hashlib.sha256(content).digest() + content)
