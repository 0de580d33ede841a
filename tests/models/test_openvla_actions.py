import json

import numpy as np
import pytest

from orch_common.errors import BadInputError
from orch_openvla.actions import (
    ActionBins,
    Statistics,
    read_statistics,
    statistics_for,
    with_libero_gripper,
)

EDGE = 1 - 1 / 255


def statistics(high=1.0, size=7):
    return Statistics((0.0,) * size, (high,) * size, (True,) * size)


def test_the_last_token_is_the_lowest_bin():
    values = ActionBins().values([31999, 31872, 31745, 31744])
    assert values == pytest.approx([-EDGE, 0, EDGE, EDGE])


def test_tokens_outside_the_range_take_the_nearest_bin_and_are_counted():
    tokens = [2, 31743, 31744, 31999, 32000]
    assert ActionBins().values(tokens) == pytest.approx([EDGE, EDGE, EDGE, -EDGE, -EDGE])
    assert ActionBins().count_outside(tokens) == 3


def test_only_masked_elements_are_scaled():
    stored = Statistics.from_json({"q01": [-2, -2], "q99": [6, 6], "mask": [True, False]})
    assert stored.unnormalise(np.array([0.5, 0.5])).tolist() == [4, 0.5]


def test_without_a_mask_every_element_is_scaled():
    assert Statistics.from_json({"q01": [0, 0], "q99": [1, 1]}).scaled == (True, True)


@pytest.mark.parametrize(("model", "libero"), [(EDGE, -1), (0.0, 1), (-EDGE, 1)])
def test_an_open_gripper_becomes_minus_one(model, libero):
    assert with_libero_gripper(np.array([0.25, model])).tolist() == [0.25, libero]


def test_the_plain_key_comes_before_the_no_noops_one():
    available = {"a": statistics(1), "a_no_noops": statistics(2), "b_no_noops": statistics(3)}
    assert statistics_for("a", available) == statistics(1)
    assert statistics_for("b", available) == statistics(3)


def test_another_suites_statistics_are_never_used():
    with pytest.raises(BadInputError, match=r"'libero_goal', only for libero_10"):
        statistics_for("libero_goal", {"libero_10": statistics()})


def test_another_robots_statistics_are_refused():
    with pytest.raises(BadInputError, match="14 elements"):
        statistics_for("aloha", {"aloha": statistics(size=14)})


def test_a_fine_tuned_folders_own_statistics_replace_the_base_models(tmp_path):
    entry = {"action": {"q01": [0], "q99": [1]}}
    (tmp_path / "config.json").write_text(json.dumps({"norm_stats": {"bridge": entry}}))
    (tmp_path / "dataset_statistics.json").write_text(json.dumps({"mine": entry}))
    assert list(read_statistics(tmp_path, published=False)) == ["mine"]
    assert list(read_statistics(tmp_path, published=True)) == ["bridge"]
