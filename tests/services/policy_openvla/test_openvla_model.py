import json
import math
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from benchmarks.openvla import actions_of, all_logits, sample_queries
from orch_openvla.architecture import Architecture
from orch_openvla.model import OpenVLA
from orch_openvla.prompt import Prompter
from tests.models.reference.openvla_tiny import KEPT_TOKENS, SAMPLES, STORED

UPSTREAM = np.load(STORED)


def load(folder):
    return OpenVLA(folder, torch.device("cpu"), torch.float32)


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy")


def edit_shard(folder, edit):
    shard = min(folder.glob("*.safetensors"))
    tensors = {name: tensor.clone() for name, tensor in load_file(shard).items()}
    edit(tensors)
    save_file(tensors, shard)


@pytest.mark.parametrize("batch", [1, 5, SAMPLES])
def test_logits_and_actions_match_upstream_alone_and_in_mixed_batches(tiny, batch):
    queries = sample_queries(tiny, SAMPLES)
    assert len({len(query.prompt) for query in queries}) == 4
    logits = all_logits(load(tiny), queries, batch)
    assert np.abs(logits[..., KEPT_TOKENS] - UPSTREAM["logits"]).max() < 1e-4
    assert np.array_equal(actions_of(logits, tiny), UPSTREAM["actions"])


def test_the_reference_tells_inputs_apart():
    assert len(np.unique(UPSTREAM["actions"], axis=0)) >= 10


def test_full_size_names_and_shapes_match_upstream():
    lines = map(str.split, STORED.with_name("openvla_shapes.txt").read_text().splitlines())
    shapes = Architecture().shapes()
    assert shapes == {name: tuple(map(int, sizes)) for name, *sizes in lines}
    assert (len(shapes), sum(map(math.prod, shapes.values()))) == (982, 7_541_237_184)


def test_an_unstated_epsilon_is_transformers_default(tiny):
    """Llama 2's own 1e-5 moves the logits by less than the tolerance above."""
    assert load(tiny).architecture.llama.rms_norm_eps == 1e-6


def test_the_prompt_is_lower_case_and_ends_in_the_word_boundary(tiny):
    prompter = Prompter(tiny)
    tokens = prompter.tokens("Open The Drawer")
    assert tokens == prompter.tokens("open the drawer")
    assert (tokens[0], tokens[-1], tokens.count(1)) == (1, 29871, 1)


def test_a_tokenizer_that_splits_the_prompt_otherwise_is_refused(copy):
    file = copy / "tokenizer.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"normalizer": None}))
    with pytest.raises(ValueError, match="not Llama 2's"):
        Prompter(copy)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda tensors: tensors.pop(min(tensors)), "lm_head.weight is absent"),
        (lambda tensors: tensors.update(adapter=torch.ones(1)), "adapter is .* should be absent"),
        (lambda tensors: tensors.update({min(tensors): torch.ones(3)}), r"is \(3,\)"),
    ],
)
def test_a_missing_extra_or_misshapen_tensor_is_refused(copy, edit, cause):
    edit_shard(copy, edit)
    with pytest.raises(ValueError, match=cause):
        load(copy)


def test_a_cut_off_shard_is_refused(copy):
    shard = min(copy.glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(ValueError, match="cannot read the weights"):
        load(copy)


@pytest.mark.parametrize("change", [{"llm_backbone_id": "phi-2-3b"}, {"n_action_bins": 128}])
def test_another_architecture_is_refused(copy, change):
    config = copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ValueError, match=next(iter(change))):
        load(copy)


def test_logits_that_are_not_finite_give_no_tokens(copy):
    edit_shard(copy, lambda tensors: tensors[min(tensors)][5].fill_(torch.nan))
    assert load(copy).tokens(sample_queries(copy, 1)) == [None]
