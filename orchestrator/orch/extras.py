"""Optional dependencies, which are imported only by the features that need them."""

from importlib.util import find_spec

from orch_common.errors import SetupError

# The modules that each extra of pyproject.toml brings.
_MODULES = {
    "bridges": ("msgpack", "PIL", "websockets"),
    "cluster": ("huggingface_hub", "onnxruntime", "tokenizers"),
    "data": ("av", "h5py", "huggingface_hub", "PIL"),
    "ray": ("ray",),
    "speech": ("av", "jiwer", "pyroomacoustics", "soxr"),
    "video": ("av", "PIL"),
}


def require_extra(extra: str, feature: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise SetupError(f"{feature} needs more packages: pip install 'vla-orch[{extra}]'")
