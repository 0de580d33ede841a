"""The server's launch options."""

from dataclasses import dataclass

from orch_common import published


@dataclass(frozen=True)
class Options:
    checkpoint: str = published.VLA_JEPA
    cameras: tuple[str, ...] = ()  # each CAMERA:INPUT, such as wrist:image2
    chunk: int | None = None  # actions executed of each prediction; the checkpoint's by default
    image_size: int | None = None  # pixels a side to render; the checkpoint's by default
    mirror: bool | None = None  # as its training data was, going by the cameras' names
    device: str = "auto"
    batch_size: int | None = None
