import json
import shutil

import numpy as np
import pytest
from lerobot.configs import FeatureType, PolicyFeature
from safetensors.torch import load_file, save_file

from orch_common.errors import BadInputError
from orch_vlajepa import model
from orch_vlajepa.cameras import PREFIX, map_cameras
from orch_vlajepa.random_checkpoint import write_act, write_policy
from tests.services.policy_vlajepa.direct import CASES, serve
from tests.services.policy_vlajepa.flow_checkpoints import write_pi05


def edit_weights(folder, edit, file="model.safetensors"):
    tensors = {name: tensor.clone() for name, tensor in load_file(folder / file).items()}
    save_file(edit(tensors), folder / file)
    return folder


def without(part):
    return lambda tensors: {name: each for name, each in tensors.items() if part not in name}


@pytest.fixture
def copy(tiny_vla_jepa, tmp_path):
    return shutil.copytree(tiny_vla_jepa, tmp_path / "copy")


def test_the_world_model_is_never_opened(tiny_vla_jepa, copy):
    config = json.loads((copy / "config.json").read_text())
    assert config["enable_world_model"]
    (copy / "config.json").write_text(json.dumps(config | {"jepa_encoder_name": "/absent"}))
    assert np.array_equal(CASES[0].through(serve(copy)), CASES[0].through(serve(tiny_vla_jepa)))


@pytest.mark.parametrize("part", ["action_decoder", "visual.merger"])
def test_missing_weights_are_refused(copy, part):
    with pytest.raises(BadInputError, match=f"got no weights, such as .*{part}"):
        serve(edit_weights(copy, without(part)))


def test_weights_that_the_model_would_ignore_are_refused(copy):
    edit_weights(copy, lambda tensors: tensors | {"lora": next(iter(tensors.values())).clone()})
    with pytest.raises(BadInputError, match="not part of the model, such as lora"):
        serve(copy)


def test_pi05_without_its_weights_file_is_refused(tmp_path, monkeypatch):
    (write_pi05(tmp_path, monkeypatch) / "model.safetensors").unlink()
    with pytest.raises(BadInputError, match="got no weights"):
        serve(tmp_path)


def test_missing_statistics_are_refused(copy):
    [stored] = copy.glob("policy_postprocessor*.safetensors")
    with pytest.raises(BadInputError, match="no statistics for action"):
        serve(edit_weights(copy, without("action."), stored.name))


def test_a_policy_that_needs_history_is_refused_by_name(tmp_path):
    write_policy(tmp_path, "diffusion", down_dims=(16, 32), pretrained_backbone_weights=None)
    with pytest.raises(BadInputError, match="diffusion, does not map one observation to a chunk"):
        serve(tmp_path)


def test_temporal_ensembling_is_refused(tmp_path):
    with pytest.raises(BadInputError, match=r"act, does not .* ensembling"):
        serve(write_act(tmp_path, temporal_ensemble_coeff=0.01, n_action_steps=1))


def test_another_robots_checkpoint_is_refused(tmp_path):
    write_act(tmp_path, output_features={"action": PolicyFeature(FeatureType.ACTION, (14,))})
    with pytest.raises(BadInputError, match="14 elements"):
        serve(tmp_path)


def test_a_folder_of_another_library_is_refused(tiny_vla_jepa):
    with pytest.raises(BadInputError, match="Cannot serve"):
        serve(tiny_vla_jepa / "qwen")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"chunk": 9}, "1 to 8"),
        ({"image_size": 0}, "1 to 4096"),
        ({"cameras": ("agentview",)}, "CAMERA:INPUT"),
        ({"cameras": ("agentview:imag",)}, "Did you mean 'image'"),
        ({"cameras": ("agentview:image",)}, "these cameras.*image2"),
    ],
)
def test_a_bad_option_is_refused(tiny_act, options, cause):
    with pytest.raises(BadInputError, match=cause):
        serve(tiny_act, **options)


def test_a_policy_that_draws_its_own_noise_is_seeded_and_not_batched(tiny_vla_jepa, monkeypatch):
    monkeypatch.setattr(model, "TAKE_NOISE", ())
    policy = serve(tiny_vla_jepa)
    assert (policy.describe().batch_size, policy.describe().deterministic) == (1, True)
    assert np.array_equal(CASES[0].through(policy), CASES[0].through(policy))
    assert not np.allclose(CASES[0].through(policy), CASES[0].through(policy, seed=99))


def test_cameras_follow_the_renames_of_training():
    inputs = [f"{PREFIX}camera{number}" for number in (1, 2, 3)]
    renames = {f"{PREFIX}image2": inputs[0], f"{PREFIX}image": inputs[1]}
    assert map_cameras(inputs, renames, ()) == {inputs[0]: "wrist", inputs[1]: "agentview"}


def test_an_unknown_camera_is_never_guessed():
    with pytest.raises(BadInputError, match="cameras=agentview:top"):
        map_cameras([f"{PREFIX}top"], {}, ())
