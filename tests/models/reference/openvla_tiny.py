"""Stores what OpenVLA's own code gives on the tiny checkpoint. See README.md."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.openvla import run_upstream
from orch_openvla.random_checkpoint import write_checkpoint

STORED = Path(__file__).with_suffix(".npz")
SAMPLES = 12
# All 32,064 would take 11 MB. These are the action tokens, their neighbours, and a spread.
KEPT_TOKENS = np.r_[0:31680:251, 31680:32064]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        checkpoint = write_checkpoint(Path(scratch))
        got = run_upstream(sys.argv[1], Path(sys.argv[2]), checkpoint, "cpu", "float32", SAMPLES)
    np.savez_compressed(STORED, logits=got["logits"][..., KEPT_TOKENS], actions=got["actions"])
