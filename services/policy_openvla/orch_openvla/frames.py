"""The image pipeline of OpenVLA's LIBERO evaluation, reproduced without TensorFlow."""

import functools
import io
import math

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

Frame = NDArray[np.uint8]

MODEL_SIZE = 224
CROP_AREA = 0.9


def prepare_frame(mirrored: Frame, *, center_crop: bool = True) -> Frame:
    """Turn a camera frame into what the checkpoints were trained on."""
    resized = lanczos_resize(jpeg_round_trip(mirrored))
    return crop_center(resized) if center_crop else resized


def jpeg_round_trip(frame: Frame) -> Frame:
    encoded = io.BytesIO()
    Image.fromarray(frame).save(encoded, format="JPEG", quality=95)
    # TensorFlow decodes with the fast inverse DCT; Pillow's exact one is up to 17 levels away.
    decoded: Frame = simplejpeg.decode_jpeg(encoded.getvalue(), fastdct=True, fastupsample=False)
    return decoded


def lanczos_resize(frame: Frame) -> Frame:
    pixels = frame.astype(np.float32)
    for _ in range(2):
        taps, weights = _lanczos_taps(len(pixels))
        pixels = _transpose(np.einsum("ot,otwc->owc", weights, pixels[taps]))
    return np.rint(pixels).clip(0, 255).astype(np.uint8)


def crop_center(frame: Frame) -> Frame:
    """Keep the middle 90% of the area, with fractional edges, and sample it bilinearly."""
    before, after, fraction = _crop_taps()
    pixels = frame.astype(np.float32) * np.float32(1 / 255)
    for _ in range(2):
        pixels = _transpose(pixels)
        pixels = pixels[before] + (pixels[after] - pixels[before]) * fraction
    return np.asarray(pixels.clip(0, 1) * np.float32(255.5), np.uint8)


def _transpose(pixels: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.ascontiguousarray(pixels.swapaxes(0, 1))


@functools.lru_cache(maxsize=8)
def _lanczos_taps(size: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """For each output pixel, the input pixels under an antialiased Lanczos-3 kernel."""
    scale = size / MODEL_SIZE
    stretch = max(scale, 1.0)
    centres = (np.arange(MODEL_SIZE)[:, None] + 0.5) * scale - 0.5
    taps = np.ceil(centres - 3 * stretch).astype(np.int64) + np.arange(math.ceil(6 * stretch))
    distance = (taps - centres) / stretch
    inside = (np.abs(distance) < 3) & (taps >= 0) & (taps < size)
    weights = np.sinc(distance) * np.sinc(distance / 3) * inside
    weights /= weights.sum(axis=1, keepdims=True)
    return taps.clip(0, size - 1), weights.astype(np.float32)


@functools.cache
def _crop_taps() -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    # In float32 throughout, as TensorFlow is: the last step truncates, so rounding shows.
    side = np.sqrt(np.float32(CROP_AREA))
    start, last = (1 - side) / 2, np.float32(MODEL_SIZE - 1)
    stride = (start + side - start) * last / last
    points = start * last + np.arange(MODEL_SIZE, dtype=np.float32) * stride
    before = np.floor(points)
    fraction = (points - before).astype(np.float32)[:, None, None]
    return before.astype(np.int64), np.ceil(points).astype(np.int64), fraction
