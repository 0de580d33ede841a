"""States, actions and images, and their encoding on the wire."""

import dataclasses
import enum
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from orch_common import limits
from orch_common.errors import BadInputError
from orch_common.v1 import common_pb2

# A NumPy array, an Image, or anything that JSON can hold.
Value = Any
Vector = NDArray[np.float64]
Pixels = NDArray[np.uint8]

_DTYPES: dict[int, np.dtype[Any]] = {
    common_pb2.DATA_TYPE_FLOAT64: np.dtype("<f8"),
    common_pb2.DATA_TYPE_FLOAT32: np.dtype("<f4"),
    common_pb2.DATA_TYPE_INT64: np.dtype("<i8"),
    common_pb2.DATA_TYPE_INT32: np.dtype("<i4"),
    common_pb2.DATA_TYPE_INT16: np.dtype("<i2"),
    common_pb2.DATA_TYPE_UINT8: np.dtype("u1"),
    common_pb2.DATA_TYPE_BOOL: np.dtype("?"),
}
_WIRE_TYPES: dict[np.dtype[Any], Any] = {dtype: code for code, dtype in _DTYPES.items()}
# The wire type that holds every value of a NumPy kind that has no type of its own.
_WIDEST = {"f": "<f8", "i": "<i8", "u": "<i8"}


@dataclass(frozen=True, slots=True)
class Image:
    """An upright RGB picture. It stays encoded until someone asks for its pixels."""

    height: int
    width: int
    data: bytes = dataclasses.field(repr=False)
    compressed: bool = False

    @classmethod
    def of(cls, pixels: Pixels) -> "Image":
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
            raise BadInputError(
                f"An image is height x width x 3 of uint8, not {pixels.shape} of {pixels.dtype}."
            )
        return cls(pixels.shape[0], pixels.shape[1], pixels.tobytes())

    def compress(self) -> "Image":
        if self.compressed:
            return self
        return Image(self.height, self.width, zstandard.compress(self.data, 1), compressed=True)

    def pixels(self) -> Pixels:
        """A new, writable height x width x 3 array."""
        size = self.height * self.width * 3
        data = _decompress(self.data, size) if self.compressed else self.data
        if len(data) != size:
            raise BadInputError(
                f"The data of a {self.height} x {self.width} image is not {size} bytes."
            )
        return np.frombuffer(data, np.uint8).reshape(self.height, self.width, 3).copy()


def _decompress(data: bytes, size: int) -> bytes:
    # A stream reader, because the size that a frame claims for itself cannot be trusted.
    try:
        return zstandard.ZstdDecompressor().stream_reader(data).read(size + 1)
    except zstandard.ZstdError as error:
        raise BadInputError(f"An image is not valid zstd: {error}") from error


def encode(value: Value) -> common_pb2.Value:
    if isinstance(value, Image):
        return common_pb2.Value(image=encode_image(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        return common_pb2.Value(tensor=_encode_tensor(value))
    try:
        return common_pb2.Value(json=json.dumps(value, default=_plain, allow_nan=False))
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInputError(f"A value cannot be sent as JSON: {error}") from error


def decode(message: common_pb2.Value) -> Value:
    kind = message.WhichOneof("kind")
    if kind == "tensor":
        return _decode_tensor(message.tensor)
    if kind == "image":
        return decode_image(message.image)
    if kind == "json":
        return from_json(message.json)
    raise BadInputError("A value holds no tensor, image or JSON.")


def encode_image(image: Image) -> common_pb2.Image:
    message = common_pb2.Image()
    fill_image(message, image)
    return message


def fill_image(message: common_pb2.Image, image: Image) -> None:
    message.height, message.width, message.data = image.height, image.width, image.data
    if image.compressed:
        message.compression = common_pb2.COMPRESSION_ZSTD


def decode_image(message: common_pb2.Image) -> Image:
    if not all(0 < side <= limits.MAX_IMAGE_SIDE for side in (message.height, message.width)):
        raise BadInputError(
            f"An image is {message.height} x {message.width}; "
            f"each side must be 1 to {limits.MAX_IMAGE_SIDE} pixels."
        )
    compressed = message.compression == common_pb2.COMPRESSION_ZSTD
    return Image(message.height, message.width, message.data, compressed)


def _encode_tensor(array: NDArray[Any]) -> common_pb2.Tensor:
    if array.dtype not in _WIRE_TYPES:
        if array.dtype.kind == "u" and int(array.max(initial=0)) >= 2**63:
            raise BadInputError("A tensor's whole numbers must be below 2**63.")
        array = array.astype(_WIDEST[array.dtype.kind])
    return common_pb2.Tensor(type=_WIRE_TYPES[array.dtype], shape=array.shape, data=array.tobytes())


def _decode_tensor(message: common_pb2.Tensor) -> NDArray[Any]:
    if message.type not in _DTYPES:
        raise BadInputError("A tensor has no known type.")
    if len(message.shape) > limits.MAX_TENSOR_DIMENSIONS:
        raise BadInputError(f"A tensor has more than {limits.MAX_TENSOR_DIMENSIONS} dimensions.")
    shape, data = tuple(message.shape), message.data
    try:
        return np.frombuffer(data, _DTYPES[message.type]).reshape(shape).copy()
    except ValueError:
        raise BadInputError(f"A tensor of shape {shape} cannot hold {len(data)} bytes.") from None


def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"A value is not valid JSON: {error}") from error


def to_json(value: Any) -> str:
    """Strict JSON for any value, for logs. NaN and infinity become null."""
    try:
        return _STRICT.encode(value)
    except (ValueError, TypeError):
        return _STRICT.encode(jsonable(value))


def jsonable(value: Any) -> Any:
    """A deep copy of `value` that holds only what strict JSON can."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return jsonable(_plain(value))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type | Image):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return repr(value)


_STRICT = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":"))


def as_vector(value: Value, size: int, name: str) -> Vector:
    """`value` as `size` finite doubles, or an error that calls it `name`."""
    try:
        vector = np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise BadInputError(f"The {name} must be {size} numbers, not {value!r:.80}.") from None
    if vector.shape != (size,):
        raise BadInputError(f"The {name} must be {size} numbers, but has shape {vector.shape}.")
    if not np.isfinite(vector).all():
        raise BadInputError(f"The {name} is not finite: {vector.tolist()}.")
    return vector
