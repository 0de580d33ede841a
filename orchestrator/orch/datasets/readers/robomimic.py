"""HDF5 files of `data/demo_N` groups: robomimic's, LIBERO's, and robosuite's raw recordings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath

import h5py
import numpy as np
import pydantic

from orch.datasets import hdf5
from orch.datasets.episode import Demonstration, Entry, Footage, PerStep, Reader
from orch.datasets.files import DamagedFileError, Unreadable, find, last_number, numeric_order
from orch.datasets.readers.robosuite_config import LIBERO, EnvArgs, Environment, hand_channels
from orch.datasets.rotations import axis_angles
from orch_common import panda

_MAIN_SPLITS = ("train", "valid", "test")
_LIBERO_STATE = ("ee_pos", "ee_ori", "ee_states", "gripper_states")
_CAMERA_SUFFIX = re.compile(r"_(image|rgb)$")
_SCENE_PREFIX = re.compile(r"^[A-Z_]+SCENE\d+_")


class _Problem(pydantic.BaseModel):
    language_instruction: str | list[str] = ""


class _EpisodeMeta(pydantic.BaseModel):
    lang: str | None = None


@dataclass(frozen=True)
class _Header:
    """What a file says about all of its episodes."""

    file: Path
    env: EnvArgs
    # LIBERO's own files name their BDDL file or problem. OpenVLA's copies have no attributes.
    by_libero: bool
    bddl: PureWindowsPath | None
    instruction: str | None
    upright: bool


class RobomimicReader(Reader):
    @classmethod
    def detects(cls, path: Path) -> bool:
        return hdf5.any_holds(path, "data")

    def entries(self) -> Iterator[Entry]:
        for file in find(self.path, *hdf5.PATTERNS):
            key = self.key(file).removesuffix(".hdf5")
            try:
                header, splits = _survey(file)
            except DamagedFileError as error:
                yield Entry(key, file, Unreadable(error))
                continue
            for name in sorted(splits, key=numeric_order):
                read = partial(_read, header, name)
                yield Entry(f"{key}/{name}", file, read, last_number(name), splits[name])


def _survey(file: Path) -> tuple[_Header, dict[str, list[str]]]:
    with hdf5.opened(file) as content:
        data = hdf5.group(content, "data")
        splits: dict[str, list[str]] = {name: [] for name in data if name.startswith("demo")}
        if not splits:
            raise KeyError("data/demo_N")
        for mask in sorted(content.get("mask", ()), key=lambda name: name not in _MAIN_SPLITS):
            for name in content["mask"][mask].asstr()[()]:
                splits.get(name, []).append(mask)
        return _header(file, data), splits


def _header(file: Path, data: h5py.Group) -> _Header:
    if env_args := hdf5.text(data, "env_args"):
        env = EnvArgs.model_validate_json(env_args)
    else:
        settings = Environment.model_validate_json(hdf5.text(data, "env_info") or "{}")
        env = EnvArgs(env_name=hdf5.text(data, "env"), env_kwargs=settings)
    problem, bddl = hdf5.text(data, "problem_info"), hdf5.text(data, "bddl_file_name")
    words = _Problem.model_validate_json(problem or "{}").language_instruction
    return _Header(
        file,
        env,
        by_libero=bool(problem or bddl),
        bddl=PureWindowsPath(bddl) if bddl else None,  # it takes either kind of slash
        instruction="".join(words).strip('" ') or None,
        upright=hdf5.text(data, "macros_image_convention") == "opencv",
    )


def _read(header: _Header, name: str) -> Demonstration:
    with hdf5.opened(header.file) as content:
        group = hdf5.group(content, f"data/{name}")
        observed = hdf5.vectors(group, "obs")
        libero = header.by_libero or _has_libero_keys(observed)
        demo = _common(LIBERO if libero and not header.env.is_robosuite else header.env, group)
        if libero:
            _add_libero(demo, header, observed)
        else:
            _add_robomimic(demo, header, group, observed)
        demo.footage = list(_footage(header.file, group, libero and not header.upright))
        return demo


def _has_libero_keys(observed: dict[str, PerStep]) -> bool:
    hand = "ee_states" in observed or {"ee_pos", "ee_ori"} <= observed.keys()
    return hand and "gripper_states" in observed


def _common(env: EnvArgs, group: h5py.Group) -> Demonstration:
    action, sim_state = hdf5.numbers(group, "actions"), hdf5.optional(group, "states")
    if sim_state is not None:
        # Some recorders keep the state after the last action too, and some keep none.
        sim_state = sim_state[: len(action)] if sim_state.size else None
    settings = env.env_kwargs
    return Demonstration(
        action=action,
        action_channels=env.action_channels(action.shape[-1]),
        control_hz=settings.control_freq,
        reward=hdf5.optional(group, "rewards"),
        done=hdf5.optional(group, "dones"),
        sim_state=sim_state,
        robot="+".join(settings.robot_names) or None,
        metadata={"action_scale": settings.controller and settings.controller.output_max},
    )


def _add_libero(demo: Demonstration, header: _Header, observed: dict[str, PerStep]) -> None:
    """Success stays unknown: LIBERO's converter stamps a reward on every demo, unchecked."""
    origin = header.bddl or header.file
    demo.task = origin.stem.removesuffix("_demo")
    if origin.parent.name.startswith("libero_"):
        demo.suite = origin.parent.name.removesuffix("_no_noops")
    demo.instruction = header.instruction or _SCENE_PREFIX.sub("", demo.task).replace("_", " ")
    demo.control_hz, demo.robot = demo.control_hz or panda.CONTROL_HZ, demo.robot or "Panda"
    if observed:
        hand = ["ee_states"] if "ee_states" in observed else ["ee_pos", "ee_ori"]
        demo.state = np.hstack([observed[key] for key in (*hand, "gripper_states")])
        demo.state_channels, demo.observed_after = hand_channels([2]), header.by_libero
        demo.signals = {key: each for key, each in observed.items() if key not in _LIBERO_STATE}


def _add_robomimic(
    demo: Demonstration, header: _Header, group: h5py.Group, observed: dict[str, PerStep]
) -> None:
    demo.task, demo.signals = header.env.env_name, observed
    demo.instruction = _EpisodeMeta.model_validate_json(hdf5.text(group, "ep_meta") or "{}").lang
    demo.control_hz = demo.control_hz or _simulated_hz(demo.sim_state)
    # Only robosuite's sparse reward tells the outcome. `dones` may just mark the last step, and
    # other recorders fill `rewards` with zeros or with a score of their own.
    sparse = header.env.is_robosuite and not header.env.env_kwargs.reward_shaping
    if demo.reward is not None and sparse and np.isin(demo.reward, (0, 1)).all():
        demo.success = bool(demo.reward.any())
    if hands := _hands(observed):
        demo.state = np.hstack(hands)
        demo.state_channels = hand_channels([hand.shape[1] - 6 for hand in hands])
        after = hdf5.arrays(group, "next_obs")
        last = {key: values[-1:] for key, values in after.items() if key in observed}
        demo.final_state = np.hstack(final) if (final := _hands(last)) else None


def _hands(observed: dict[str, PerStep]) -> list[PerStep]:
    hands = []
    for arm in ("robot0", "robot1"):
        if f"{arm}_eef_pos" in observed and f"{arm}_eef_quat" in observed:
            position, rotation = observed[f"{arm}_eef_pos"], observed[f"{arm}_eef_quat"]
            fingers = observed.get(f"{arm}_gripper_qpos", position[:, :0])
            hands.append(np.hstack([position, axis_angles(rotation), fingers]))
    return hands


def _simulated_hz(sim_state: PerStep | None) -> float | None:
    """A MuJoCo state begins with its clock."""
    if sim_state is None or sim_state.ndim != 2 or len(sim_state) < 3:
        return None
    ticks = np.diff(sim_state[:, 0])
    tick = float(np.median(ticks))
    return round(1 / tick, 3) if tick > 0 and np.isclose(ticks, tick).mean() > 0.5 else None


def _footage(file: Path, group: h5py.Group, upside_down: bool) -> Iterator[Footage]:
    for key, array in hdf5.arrays(group, "obs").items():
        if hdf5.is_rgb(array):
            camera = _CAMERA_SUFFIX.sub("", key)
            wrist = camera in ("eye_in_hand", "robot0_eye_in_hand")
            yield Footage("wrist" if wrist else camera, file, array.name, upside_down=upside_down)
