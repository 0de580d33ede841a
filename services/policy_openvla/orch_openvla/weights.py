"""A checkpoint's safetensors files, read one tensor at a time."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open

from orch_openvla.architecture import Shapes


class Weights:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        try:
            shards = [safe_open(path, framework="pt") for path in _shard_paths(folder)]
        except (FileNotFoundError, SafetensorError) as error:
            raise ValueError(f"cannot read the weights in {folder}: {error}") from error
        self._shard_of = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118

    def shapes(self) -> Shapes:
        return {k: tuple(shard.get_slice(k).get_shape()) for k, shard in self._shard_of.items()}

    def __getitem__(self, name: str) -> torch.Tensor:
        return self._shard_of[name].get_tensor(name).to(self.device, self.dtype)


def _shard_paths(folder: Path) -> list[Path]:
    index = folder / "model.safetensors.index.json"
    if not index.is_file():
        return [folder / "model.safetensors"]
    return [folder / name for name in set(json.loads(index.read_bytes())["weight_map"].values())]
