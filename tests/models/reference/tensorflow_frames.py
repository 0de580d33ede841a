"""Stores what TensorFlow makes of the sample frames. See README.md."""

from pathlib import Path

import numpy as np

STORED = Path(__file__).with_suffix(".npz")


def sample_frames():
    """Hard edges with grain, and ramps with fine lines: the cases where resamplers differ."""
    noise = np.random.PCG64(1).random_raw(256 * 96).view(np.uint8).reshape(256, 256, 3)
    blocks = noise[:12, :12].repeat(23, 0).repeat(23, 1)[:256, :256]
    y, x = np.mgrid[:256, :256]
    ramps = np.stack([x, y, (x * y) >> 8], axis=2)
    ramps[(x + 2 * y) % 37 == 0] = 255
    return np.stack([blocks ^ (noise >> 5), ramps]).astype(np.uint8)


def through_tensorflow(frame):
    import tensorflow as tf

    decoded = tf.io.decode_image(tf.image.encode_jpeg(frame), expand_animations=False)
    smooth = tf.image.resize(decoded, (224, 224), method="lanczos3", antialias=True)
    resized = tf.saturate_cast(tf.round(smooth), tf.uint8)
    side = tf.sqrt(0.9)
    start = (1 - side) / 2
    box = [start, start, start + side, start + side]
    unit = tf.image.convert_image_dtype(resized, tf.float32)
    cropped = tf.clip_by_value(tf.image.crop_and_resize([unit], [box], [0], (224, 224))[0], 0, 1)
    return resized.numpy(), tf.image.convert_image_dtype(cropped, tf.uint8, saturate=True).numpy()


if __name__ == "__main__":
    resized, cropped = zip(*map(through_tensorflow, sample_frames()), strict=True)
    np.savez_compressed(STORED, resized=resized, cropped=cropped)
