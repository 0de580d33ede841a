"""Small datasets, laid out as each format's own recorder writes them."""

import io
import json

import h5py
import numpy as np
import pandas as pd
from PIL import Image

import orch
from orch.video import VideoWriter

STEPS = 5
COLLECTOR = "Collector Name"
OSC = {"type": "OSC_POSE", "control_delta": True, "output_max": [0.05] * 3 + [0.5] * 3}
SPATIAL_TASK_2 = "pick_up_the_black_bowl_from_table_center_and_place_it_on_the_plate"


def ingested(path, **options):
    """The episodes of `path`, once it is ingested without an error."""
    out = options.pop("out", path.with_name(f"{path.name}.run"))
    result = orch.ingest(path, out, progress=orch.Progress(), **options)
    assert result.errors == {}
    return list(orch.Run(out).each_episode())


def column(episode, name):
    return episode.steps[name].to_pylist()


def signal(episode, name):
    steps = column(episode, "signals")
    return [step and next(s["values"] for s in step if s["name"] == name) for step in steps]


def ramp(width, start=0.0, steps=STEPS):
    """Numbers that differ everywhere, and that single precision holds exactly."""
    return start + np.arange(steps * width).reshape(steps, width) / 64


def picture(number):
    """Red above and blue below. Green tells the number, also after lossy compression."""
    pixels = np.zeros((32, 32, 3), np.uint8)
    pixels[:16, :, 0] = pixels[16:, :, 2] = 200
    pixels[..., 1] = 20 + 16 * number
    return pixels


def number_of(pixels):
    """The number of a `picture`, which must be upright and RGB."""
    assert pixels.shape == (32, 32, 3)
    assert pixels[:8, :, 0].mean() > 150 and pixels[24:, :, 2].mean() > 150
    return round((pixels[:8, :, 1].mean() - 20) / 16)


def encoded(pixels, kind):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind)
    return buffer.getvalue()


def write_video(path, pictures, fps=30):
    with VideoWriter(path, fps, keyframe_interval=3, crf=10) as video:
        for pixels in pictures:
            video.add(pixels)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_hdf5(path, arrays, attributes=None):
    """`attributes` are by the path of their group."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for key, values in arrays.items():
            file[key] = values
        for key, given in (attributes or {}).items():
            file[key].attrs.update(given)
    return path


def write_parquet(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_parquet(path)


def aloha(folder, number=0, mobile=False):
    pictures = np.stack([picture(n) for n in range(STEPS)])
    arrays = {
        "action": ramp(14, number).astype("f4"),
        "observations/qpos": ramp(14, -1).astype("f4"),
        "observations/qvel": ramp(14, 5).astype("f4"),
        "observations/images/cam_high": pictures,
    }
    if mobile:
        # OpenCV takes the recorder's RGB for BGR. Rows are padded with zeros.
        rows = [encoded(each[..., ::-1], "JPEG").ljust(2000, b"\0") for each in pictures]
        arrays["observations/images/cam_high"] = np.array([list(row) for row in rows], "u1")
        arrays["base_action"] = ramp(2, 9).astype("f4")
    attributes = {"/": {"sim": False, "compress": mobile}}
    return write_hdf5(folder / f"episode_{number}.hdf5", arrays, attributes)


def droid(release, outcome="success", day=7, metadata=True, attributes=None):
    folder = release / "LAB" / outcome / f"2023-07-{day:02}" / f"Fri_Jul_{day:_>2}_09:42:23_2023"
    arrays = {
        "action/cartesian_position": ramp(6, 1),
        "action/cartesian_velocity": ramp(6, 2),
        "action/gripper_position": np.linspace(0, 1, STEPS),
        "action/robot_state/gripper_position": np.zeros(STEPS),
        "observation/robot_state/cartesian_position": ramp(6),
        "observation/robot_state/gripper_position": np.full(STEPS, 0.25),
        "observation/robot_state/joint_positions": ramp(7),
        "observation/timestamp/skip_action": np.arange(STEPS) == 0,
        "observation/timestamp/control/step_start": 1688722943000
        + np.array([0, 70, 133, 200, 270]),
        **{
            f"observation/camera_type/{s}": [kind] * STEPS
            for s, kind in ((30, 1), (10, 0), (20, 1))
        },
    }
    told = {"user": COLLECTOR, "current_task": "Move an object"}
    write_hdf5(folder / "trajectory.h5", arrays, {"/": told | (attributes or {})})
    if metadata:
        uuid = f"LAB+0a1b2c3d+2023-07-{day:02}-09h-42m-23s"
        serials = {"wrist_cam_serial": "10", "ext1_cam_serial": "20", "ext2_cam_serial": "30"}
        fields = {"uuid": uuid, "lab": "LAB", "scene_id": 4, "success": outcome == "success"}
        write_json(folder / f"metadata_{uuid}.json", told | serials | fields)
    return folder


def robomimic(path, rewards=(0, 0, 0, 1, 1), names=("demo_0",), width=7, **settings):
    half_turns = np.linspace(0.25, 0.9, STEPS) * np.pi
    observed = {
        "robot0_eef_pos": ramp(3),
        "robot0_eef_quat": np.outer(np.sin(half_turns), [1, 0, 0, 0])
        + np.outer(np.cos(half_turns), [0, 0, 0, 1]),
        "robot0_gripper_qpos": np.tile([0.04, -0.04], (STEPS, 1)),
        "object": ramp(10),
        "agentview_image": np.stack([picture(n) for n in range(STEPS)]),
    }
    demo = {
        "actions": ramp(width),
        "states": ramp(20),
        "rewards": np.array(rewards, float),
        "dones": np.arange(STEPS) == STEPS - 1,
        **{f"obs/{key}": values for key, values in observed.items()},
        **{f"next_obs/{key}": np.roll(values, -1, 0) for key, values in observed.items()},
    }
    arrays = {f"data/{name}/{key}": values for name in names for key, values in demo.items()}
    arrays |= {"mask/train": np.array(names[:-1], "S"), "mask/valid": np.array(names[-1:], "S")}
    defaults = {"robots": ["Panda"], "control_freq": 20, "controller_configs": OSC}
    env_args = {"env_name": "Lift", "type": 1, "env_kwargs": defaults | settings}
    return write_hdf5(path, arrays, {"data": {"env_args": json.dumps(env_args)}})


def libero(path, released=True, actions=None):
    """As LIBERO released it, or else as OpenVLA regenerated it."""
    demo = {
        "actions": ramp(7) if actions is None else actions,
        "states": ramp(20),
        "rewards": (np.arange(STEPS) == STEPS - 1).astype("u1"),
        "dones": (np.arange(STEPS) == STEPS - 1).astype("u1"),
        "obs/ee_states": ramp(6),
        "obs/gripper_states": ramp(2, 3),
        "obs/joint_states": ramp(7, 4),
        "obs/agentview_rgb": np.stack([picture(n)[::-1] for n in range(STEPS)]),
        "obs/eye_in_hand_rgb": np.stack([picture(n + 5)[::-1] for n in range(STEPS)]),
    }
    problem = {"domain_name": "robosuite", "language_instruction": "pick the akita black bowl"}
    attributes = {
        "problem_info": json.dumps(problem),
        "bddl_file_name": f"libero/bddl_files/libero_spatial/{SPATIAL_TASK_2}.bddl",
        "macros_image_convention": "opengl",
    }
    arrays = {f"data/demo_0/{key}": values for key, values in demo.items()}
    return write_hdf5(path, arrays, {"data": attributes} if released else None)


def egodex(folder, number=0, **attributes):
    turned = np.tile(
        np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], "f4"), (STEPS, 1, 1)
    )
    arrays = {"camera/intrinsic": np.eye(3), "confidences/rightHand": np.full(STEPS, 0.5)}
    for offset, joint in enumerate(("camera", "leftHand", "rightHand", "rightThumbTip")):
        turned[:, :3, 3] = ramp(3, offset)
        arrays[f"transforms/{joint}"] = turned.copy()
    texts = {"llm_description": "Put it on.", "llm_description2": "Take it off."}
    return write_hdf5(folder / f"{number}.hdf5", arrays, {"/": texts | attributes})


def abc(cache, name="episode_a1", split="train_real", **metadata):
    folder = cache / split / name
    described = {"task_name": "fold_the-towel", "cameras": ["top", "left"], "num_steps": STEPS}
    write_json(folder / "episode_metadata.json", described | metadata)
    write_json(folder / "operator.json", {"name": COLLECTOR})
    ramp(28).tofile(folder / "states_actions.bin")
    return folder


LEROBOT_TASKS = ["open the drawer", "close the drawer"]
LEROBOT_VIDEO = "observation.images.top"


def lerobot_rows(index, **extra):
    """Its task changes after three steps."""
    steps = np.arange(STEPS)
    return pd.DataFrame(
        {
            "action": list(ramp(2, index).astype("f4")),
            "observation.state": list(ramp(3, -index).astype("f4")),
            "observation.effort": steps.astype("f4"),
            "timestamp": (steps / 10).astype("f4"),
            "frame_index": steps,
            "episode_index": index,
            "index": STEPS * index + steps,
            "task_index": (steps >= 3).astype(int),
            **extra,
        }
    )


def lerobot_info(root, episodes, features=None, **fields):
    declared = {
        "action": {"dtype": "float32", "shape": [2], "names": {"motors": ["Gripper.pos", "pan"]}},
        "observation.state": {"dtype": "float32", "shape": [3], "names": [["a", "b", "c"]]},
        "observation.effort": {"dtype": "float32", "shape": [1], "names": None},
        LEROBOT_VIDEO: {"dtype": "video", "shape": [32, 32, 3]},
    }
    splits = {"train": f"0:{episodes - 1}", "val": f"{episodes - 1}:{episodes}"}
    common = {"fps": 10, "robot_type": "arm", "total_episodes": episodes, "splits": splits}
    write_json(root / "meta/info.json", common | {"features": declared | (features or {})} | fields)


def lerobot_v3(root, episodes=4, features=None, extra=lambda index: {}):
    """Two episodes in each data file and video."""
    lerobot_info(
        root,
        episodes,
        features,
        codebase_version="v3.0",
        data_path="data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        video_path="videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    )
    write_parquet(root / "meta/tasks.parquet", pd.DataFrame({"task_index": [0, 1]}, LEROBOT_TASKS))
    listed = pd.DataFrame({"episode_index": range(episodes), "length": STEPS})
    listed["dataset_from_index"] = listed.index * STEPS
    listed[f"videos/{LEROBOT_VIDEO}/from_timestamp"] = listed.index % 2 * STEPS / 10
    for prefix in ("data", f"videos/{LEROBOT_VIDEO}"):
        listed[f"{prefix}/chunk_index"], listed[f"{prefix}/file_index"] = 0, listed.index // 2
    write_parquet(root / "meta/episodes/chunk-000/file-000.parquet", listed)
    for file in range(episodes // 2):
        rows = pd.concat([lerobot_rows(n, **extra(n)) for n in (2 * file, 2 * file + 1)])
        write_parquet(root / f"data/chunk-000/file-{file:03}.parquet", rows)
        video = root / f"videos/{LEROBOT_VIDEO}/chunk-000/file-{file:03}.mp4"
        write_video(video, map(picture, range(2 * STEPS)), fps=10)
    return root


def lerobot_v21(root, episodes=3):
    """Two episodes in each chunk, and no video on disk."""
    lerobot_info(
        root,
        episodes,
        codebase_version="v2.1",
        chunks_size=2,
        data_path="data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        video_path="videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
    )
    lines = {
        "tasks": [{"task_index": n, "task": task} for n, task in enumerate(LEROBOT_TASKS)],
        "episodes": [{"episode_index": n, "length": STEPS} for n in range(episodes)],
    }
    for name, rows in lines.items():
        (root / f"meta/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for n in range(episodes):
        write_parquet(root / f"data/chunk-{n // 2:03}/episode_{n:06}.parquet", lerobot_rows(n))
    return root
