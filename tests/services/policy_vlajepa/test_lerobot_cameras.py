import pytest

from orch_vlajepa.cameras import PREFIX, trained_mirrored


@pytest.mark.parametrize(
    ("inputs", "renames", "mirrored"),
    [
        (["image", "image2"], {}, True),
        (["image", "wrist"], {}, True),
        (["agentview", "wrist", "empty_camera_0"], {}, False),
        (["camera1", "camera2", "camera3"], {"agentview": "camera1", "wrist": "camera2"}, False),
        (["camera1", "camera2"], {"image": "camera1"}, True),
    ],
)
def test_only_a_checkpoint_trained_on_an_export_sees_upright_frames(inputs, renames, mirrored):
    renamed = {PREFIX + old: PREFIX + new for old, new in renames.items()}
    assert trained_mirrored([PREFIX + name for name in inputs], renamed) is mirrored
