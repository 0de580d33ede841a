"""Loading and converting models. Real speech is tested in tests/speech, where Piper can speak."""

import importlib.util
import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from orch_asr import conversion
from orch_asr.models import find_model
from orch_asr.recogniser import Options, WhisperRecogniser
from orch_common.audio import Audio
from orch_common.checkpoints import Checkpoint
from orch_common.errors import BadInputError
from orch_common.identity import sha256

HUM = Audio.of(0.3 * np.sin(np.arange(16_000) / 9), 16_000)


@pytest.fixture(scope="module")
def tiny():
    return find_model("tiny")


@pytest.fixture
def fine_tune(tiny, tmp_path, monkeypatch):
    """Whisper tiny as training leaves it, without its weights. Gives the folder and those."""
    source = Checkpoint.named("openai/whisper-tiny").fetch(["*.json", "*.txt", "*.safetensors"])
    monkeypatch.setenv("ORCH_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "tuned"
    shutil.copytree(
        source, folder, ignore=shutil.ignore_patterns("*.safetensors", "tokenizer.json")
    )
    return folder, load_file(source / "model.safetensors")


def heard(model, **options):
    recogniser = WhisperRecogniser(Options(str(model), vad=False, window_s=10, **options))
    transcript = recogniser.transcribe(HUM)
    return transcript.text, transcript.log_probability


def test_conversion_needs_no_torch_and_gives_the_weights_of_ctranslate2s_own_converter(tiny):
    assert importlib.util.find_spec("torch") is None
    assert sha256(tiny.folder / "model.bin").startswith("c2bb6f1c8413e75b")


def test_a_sharded_fine_tune_with_a_slow_tokenizer_is_converted_once(tiny, fine_tune, capsys):
    folder, weights = fine_tune
    for shard in (0, 1):
        part = dict(list(weights.items())[shard::2])
        save_file(part, folder / f"model-0000{shard + 1}-of-00002.safetensors")
    converted = find_model(str(folder))
    for name in ("model.bin", "vocabulary.json"):
        assert sha256(converted.folder / name) == sha256(tiny.folder / name)
    assert heard(folder, hotwords="ramekin") == heard(tiny.folder, hotwords="ramekin")
    assert capsys.readouterr().err.count("Converting") == 1
    (folder / "generation_config.json").write_text("{}")
    assert find_model(str(folder)).folder != converted.folder


def test_bfloat16_is_read():
    data = np.array([0x3F80, 0xC020], "<u2").tobytes()
    assert conversion._array({"dtype": "BF16", "shape": [2], "data": data}).tolist() == [1, -2.5]


def test_a_folder_that_is_no_whisper_is_refused_with_the_cause(fine_tune):
    folder, _ = fine_tune
    with pytest.raises(BadInputError, match="holds neither"):
        find_model(str(folder))
    save_file({"other": np.zeros(1, np.float32)}, folder / "model.safetensors")
    with pytest.raises(BadInputError, match=r"it lacks 'encoder\.conv1\.weight'"):
        find_model(str(folder))
    (folder / "config.json").write_text(json.dumps({"model_type": "wav2vec2"}))
    with pytest.raises(BadInputError, match="a wav2vec2 model, not Whisper"):
        find_model(str(folder))


def test_a_converted_model_without_its_tokenizer_is_refused(tmp_path):
    for name in ("config.json", "model.bin"):
        (tmp_path / name).touch()
    with pytest.raises(BadInputError, match=r"has no tokenizer\.json"):
        find_model(str(tmp_path))


def test_a_misspelt_model_or_language_is_refused(tiny):
    with pytest.raises(BadInputError, match=r"Did you mean 'small\.en'"):
        find_model("smal.en")
    with pytest.raises(BadInputError, match="no language with the code 'english'"):
        heard(tiny.folder, language="english")


def test_the_identity_holds_what_changes_the_text_and_not_the_number_of_workers(tiny):
    def identity(**options):
        return WhisperRecogniser(Options(str(tiny.folder), **options)).describe().identity

    assert identity(workers=1) == identity(workers=2) != identity(beam_size=5)
