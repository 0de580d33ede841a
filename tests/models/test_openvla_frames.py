import numpy as np
import pytest

from orch_openvla.frames import crop_center, prepare_frame
from tests.models.reference.tensorflow_frames import STORED, sample_frames

TENSORFLOW = np.load(STORED)


@pytest.mark.parametrize(("stage", "crop"), [("resized", False), ("cropped", True)])
def test_frames_are_within_one_grey_level_of_tensorflow(stage, crop):
    ours = np.stack([prepare_frame(frame, center_crop=crop) for frame in sample_frames()])
    gap = np.abs(ours.astype(int) - TENSORFLOW[stage])
    assert gap.max() <= 1
    assert gap.mean() < 0.001


def test_the_crop_alone_equals_tensorflow():
    for resized, cropped in zip(TENSORFLOW["resized"], TENSORFLOW["cropped"], strict=True):
        assert np.array_equal(crop_center(resized), cropped)
