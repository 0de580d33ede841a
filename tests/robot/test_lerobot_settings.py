import os
import subprocess

import pytest

from orch.launch.environments import environment
from tests.robot.bench import SERVICE
from tests.support import ROOT

TWO_ARMS = """
from pathlib import Path
from orch_robot.lerobot_driver import _LET_GO, _make_robot
arms = {"left_arm_config": {"port": "a"}, "right_arm_config": {"port": "b", _LET_GO: True}}
robot = _make_robot({"type": "bi_so_follower", "calibration_dir": ".", **arms}, Path())
print(*(getattr(arm.config, _LET_GO) for arm in (robot.left_arm, robot.right_arm)))
"""


@pytest.mark.heavy
def test_each_arm_of_a_pair_keeps_its_torque_unless_told_to_let_go(tmp_path):
    variables = os.environ | {"PYTHONPATH": f"{SERVICE}:{ROOT / 'services/common'}"}
    command = [environment(SERVICE, print), "-c", TWO_ARMS]
    assert subprocess.check_output(command, cwd=tmp_path, env=variables).split() == [
        b"False",
        b"True",
    ]
