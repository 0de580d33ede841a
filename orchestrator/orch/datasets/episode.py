"""What a reader is, and what it yields."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from numpy.typing import NDArray

# Its first axis is the step.
PerStep = NDArray[Any]
ActionKind = Literal["hand_delta", "hand_pose", "joint_position", "vector"]
Rotation = Literal["axis_angle", "quaternion_wxyz", "euler_xyz"]


@dataclass(frozen=True)
class Channels:
    """What the elements of an action or a state mean. What the source does not say is left out."""

    names: Sequence[str] | None = None
    units: Sequence[str] | None = None
    rotation: Rotation | None = None
    kind: ActionKind | None = None
    # By the index of each gripper's element: whether its highest value closes it.
    grippers: Mapping[int, bool | None] = field(default_factory=dict)


def two_arms(joints: Sequence[str]) -> Channels:
    """The left arm, then the right: each its joints' angles, then a gripper that closes at 0."""
    names = [f"{side}_{joint}" for side in ("left", "right") for joint in (*joints, "gripper")]
    units = (["rad"] * len(joints) + ["normalised"]) * 2
    grippers = {len(joints): False, len(names) - 1: False}
    return Channels(names, units, kind="joint_position", grippers=grippers)


@dataclass(frozen=True)
class Footage:
    """Where one camera's pictures are. Step n shows picture n, unless `times` or `rows` is set."""

    camera: str
    path: Path
    # The HDF5 dataset or parquet column that holds them; None for a video.
    key: str | None = None
    # Seconds into the video.
    times: PerStep | None = None
    rows: PerStep | None = None
    upside_down: bool = False
    # Red and blue come out of a standard decoder exchanged.
    bgr: bool = False
    # This view's place among those that are stacked, top to bottom, in one picture.
    tile: int = 0
    tiles: int = 1


@dataclass(kw_only=True)
class Demonstration:
    """One episode. Whatever the source does not say stays None."""

    action: PerStep | None = None
    action_channels: Channels = field(default_factory=Channels)
    state: PerStep | None = None
    state_channels: Channels = field(default_factory=Channels)
    # Whether state, signals and footage were recorded after their row's action, not before it.
    observed_after: bool = False
    final_state: NDArray[Any] | None = None
    control_hz: float | None = None
    # Seconds from the start; from `control_hz` if left out.
    time: PerStep | None = None
    # One for the episode, or one for each step.
    instruction: str | Sequence[str | None] | None = None
    success: bool | None = None
    reward: PerStep | None = None
    done: PerStep | None = None
    footage: Sequence[Footage] = ()
    # Any other numbers, by name.
    signals: Mapping[str, PerStep] = field(default_factory=dict)
    # Position, then w-x-y-z quaternion, by name.
    poses: Mapping[str, PerStep] = field(default_factory=dict)
    sim_state: PerStep | None = None
    # The dataset's name if left out.
    suite: str | None = None
    task: str | None = None
    # Tasks are numbered as they appear if left out.
    task_id: int | None = None
    robot: str | None = None
    # Stored as JSON.
    metadata: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """An episode that has been found. It is read only if it is wanted and not yet stored."""

    # Unique in its dataset, and the same each time.
    key: str
    # The file that an error is blamed on.
    file: Path
    read: Callable[[], Demonstration]
    # The source's own number for it; its place in the dataset if left out.
    number: int | None = None
    # The first is the one that is stored.
    splits: Sequence[str] = ()


class Reader(ABC):
    """One format."""

    takes_annotations: ClassVar[bool] = False

    def __init__(self, path: Path, annotations: Path | None = None) -> None:
        self.path = path
        # A side file of instructions, if the user named one.
        self.annotations = annotations

    @classmethod
    def detects(cls, path: Path) -> bool:
        """Whether this folder or file looks like this format."""
        return False

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """Every episode, in order."""

    def key(self, file: Path) -> str:
        """A file's or folder's path within the dataset."""
        if file == self.path or not file.is_relative_to(self.path):
            return file.name
        return file.relative_to(self.path).as_posix()
