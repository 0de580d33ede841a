"""Runs `lerobot-eval` and saves its actions. It runs in tests/envs/lerobot, with nothing of ours.

Arguments: the file to write, the folder of LIBERO's assets, then those of `lerobot-eval`.
"""

import importlib.util
import json
import os
import sys
from pathlib import Path

import numpy as np

saved, assets = Path(sys.argv.pop(1)), sys.argv.pop(1)
# LIBERO would otherwise write its paths under the home folder.
root = Path(importlib.util.find_spec("libero").submodule_search_locations[0], "libero")
folders = {"benchmark_root": "", "bddl_files": "bddl_files", "init_states": "init_files"}
(saved.parent / "config.yaml").write_text(
    json.dumps({k: str(root / v) for k, v in folders.items()})
)
os.environ |= {"LIBERO_CONFIG_PATH": str(saved.parent), "MUJOCO_GL": "egl"}
importlib.import_module("libero.libero")._assets_path_cache = assets

evaluation = importlib.import_module("lerobot.scripts.lerobot_eval")
rollout = evaluation.rollout


def recorded_rollout(*arguments, **options):
    result = rollout(*arguments, **options)
    np.save(saved, result["action"][0].numpy())
    return result


evaluation.rollout = recorded_rollout
evaluation.main()
