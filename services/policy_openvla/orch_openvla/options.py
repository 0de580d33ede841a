"""The server's launch options."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Options:
    checkpoint: str = ""  # empty for the published ones; a folder's name may hold {suite}
    unnorm_key: str = ""  # the statistics to use instead of the suite's own
    center_crop: bool = True
    device: str = "auto"
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    batch_size: int | None = None
    cuda_graphs: bool = False
