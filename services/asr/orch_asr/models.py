"""Finds a model in CTranslate2's format, converting it first if it is in Transformers'."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from faster_whisper.utils import _MODELS
from filelock import FileLock

from orch_asr import conversion
from orch_common.cache import cache_dir
from orch_common.checkpoints import Checkpoint, say
from orch_common.errors import BadInputError, unknown_name
from orch_common.identity import digest

# faster-whisper's short names. The small ones come from OpenAI itself, as the default does.
SHORT_NAMES: dict[str, str] = _MODELS | {
    size: f"openai/whisper-{size}" for size in ("tiny", "base", "small")
}
_FILES = ("*.json", "*.txt", "model.bin", "model.safetensors", "model-?????-of-?????.safetensors")


@dataclass(frozen=True)
class Model:
    folder: Path
    checkpoint: str


def find_model(name: str) -> Model:
    """`name` is a folder, a short name, or owner/name on the hub."""
    if "/" not in name and not Path(name).exists():
        if name not in SHORT_NAMES:
            raise unknown_name("recogniser", name, SHORT_NAMES)
        name = SHORT_NAMES[name]
    checkpoint = Checkpoint.named(name)
    folder, identity = checkpoint.fetch(_FILES), checkpoint.identity()
    if (folder / "model.bin").is_file():
        # Without it faster-whisper fetches tiny's, whose tokens mean other things to large-v3.
        if not (folder / "tokenizer.json").is_file():
            raise BadInputError(f"{name} has no tokenizer.json. Copy its original model's there.")
        return Model(folder, identity)
    if not conversion.weight_files(folder):
        raise BadInputError(
            f"{name} holds neither CTranslate2's model.bin nor Transformers' model.safetensors. "
            "save_pretrained() writes the latter."
        )
    return Model(_converted(folder, name, identity), identity)


def _converted(source: Path, name: str, identity: str) -> Path:
    key = hashlib.sha256(f"{identity}/{digest(Path(conversion.__file__))}".encode()).hexdigest()
    folder = cache_dir() / "whisper" / key[:16]
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.is_dir():
            say(f"Converting {name} into {folder}. This happens once.")
            partial = Path(scratch, "model")
            partial.mkdir()
            conversion.convert(source, partial)
            partial.rename(folder)
    return folder
