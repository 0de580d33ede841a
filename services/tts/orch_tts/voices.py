"""Finds a Piper voice: a file of the user's, or one on the hub."""

from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.utils.tqdm import disable_progress_bars

from orch_common.checkpoints import HUB_ERRORS, say
from orch_common.errors import BadInputError
from orch_common.options import user_path
from orch_common.speech import PIPER_VOICE

REPOSITORY = "rhasspy/piper-voices"


def find_voice(name: str) -> Path:
    """The model's file. Its settings lie beside it, under the same name with .json added."""
    if name.endswith(".onnx"):
        model = user_path(name)
        for file in (model, Path(f"{model}.json")):
            if not file.is_file():
                raise BadInputError(f"The voice {name} needs the file {file}.")
        return model
    if not (match := PIPER_VOICE.fullmatch(name)):
        raise BadInputError(f"A voice is a .onnx file or such as en_GB-cori-high, not {name!r}.")
    locale, speaker, quality = match.groups()
    path = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    return _cached(path) or _download(name, path)


def _cached(path: str) -> Path | None:
    model = hub.try_to_load_from_cache(REPOSITORY, path)
    return Path(model) if isinstance(model, str) and Path(f"{model}.json").is_file() else None


def _download(name: str, path: str) -> Path:
    disable_progress_bars()
    try:
        hub.hf_hub_download(REPOSITORY, f"{path}.json")
        say(f"Downloading the voice {name} from {REPOSITORY}.")
        return Path(hub.hf_hub_download(REPOSITORY, path))
    except HUB_ERRORS:
        raise BadInputError(
            f"Cannot download the voice {name}: {REPOSITORY} has none of that name, or is out of "
            "reach. A local voice can be given as FILE.onnx."
        ) from None
