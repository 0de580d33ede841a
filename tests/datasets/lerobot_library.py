"""Runs in LeRobot's environment: loads EXPORT and writes NEW with the library, and saves both.

Usage: lerobot_library.py EXPORT NEW OUT
"""

import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset


def write(root):
    picture = {"shape": (64, 64, 3), "names": ["height", "width", "channels"]}
    features = {
        "action": {"dtype": "float32", "shape": (2,), "names": ["pan", "gripper"]},
        "observation.state": {"dtype": "float32", "shape": (3,), "names": None},
        "observation.grid": {"dtype": "float32", "shape": (2, 2), "names": None},
        "next.success": {"dtype": "bool", "shape": (1,), "names": None},
        "observation.images.top": {"dtype": "video", **picture},
        "observation.images.wrist": {"dtype": "image", **picture},
    }
    dataset, random = LeRobotDataset.create("a/new", 30, features, root), np.random.default_rng(0)
    for episode in range(3):
        for step in range(4 + episode):
            frame = {
                key: random.normal(size=feature["shape"]).astype(np.float32)
                for key, feature in features.items()
                if feature["dtype"] == "float32"
            }
            frame["next.success"] = np.array([episode == 1 and step == 4])
            frame["observation.images.top"] = np.full((64, 64, 3), 70 * episode + 14 * step, "u1")
            frame["observation.images.wrist"] = random.integers(256, size=(64, 64, 3), dtype="u1")
            dataset.add_frame(frame | {"task": "reach" if step < 2 else f"grasp {episode}"})
        dataset.save_episode(parallel_encoding=False)
    dataset.finalize()


def save_items(root, out):
    dataset = LeRobotDataset("a/b", root, video_backend="pyav")
    items = [dataset[index] for index in range(len(dataset))]
    columns = {key: np.stack([np.asarray(item[key]) for item in items]) for key in items[0]}
    np.savez(out, action_mean=dataset.meta.stats["action"]["mean"], **columns)


if __name__ == "__main__":
    export, new, out = map(Path, sys.argv[1:])
    save_items(export, out / "export.npz")
    write(new)
    save_items(new, out / "new.npz")
