"""The privileged scene: what there is, from the Layout, and where it is now, from each Scene."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from orch_common.errors import BadInputError
from orch_common.records import Scene
from orch_common.v1 import common_pb2
from orch_scripted.boxes import Boxes, together
from orch_scripted.poses import Array, Pose, about, from_quaternion, turned

_ROBOT_PARTS = ("hand", "left_finger", "right_finger", "arm")
_THIN = 0.01  # half the thickness of a region that is a surface and not a space


@dataclass(frozen=True, eq=False)
class Joint:
    index: int
    body: int
    slides: bool
    axis: Array
    anchor: Array
    shut: float  # the end of its range that is closed, or off
    wide: float


@dataclass(frozen=True, eq=False)
class Region:
    name: str
    body: int
    box: Boxes  # one, in the body's frame

    @property
    def is_surface(self) -> bool:
        return bool(self.box.half.min() < _THIN)


@dataclass(eq=False)
class Item:
    """An object, with all of its bodies. The first is the main one."""

    name: str
    category: str
    movable: bool
    bodies: list[int] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)

    @property
    def is_ground(self) -> bool:
        return self.category.endswith(("table", "floor"))


class World:
    scene: Scene

    def __init__(self, layout: common_pb2.Layout) -> None:
        index = {body.name: number for number, body in enumerate(layout.bodies)}
        if missing := [name for name in _ROBOT_PARTS if name not in index]:
            raise BadInputError(
                "The scripted policy needs a privileged layout with a Panda arm, "
                f"but this simulator's has no body named {missing[0]!r}."
            )
        self._hand, *self._fingers, self._base = (index[name] for name in _ROBOT_PARTS)
        self._shapes = [_boxes(body.shapes) for body in layout.bodies]
        self._hulls = [each.bounds() if len(each) > 1 else each for each in self._shapes]
        self._placed: dict[int, Boxes] = {}  # shapes in the world, kept until the next scene
        self.items = _items(layout, index)

    def see(self, scene: Scene | None) -> None:
        if scene is None or scene.poses.shape != (len(self._shapes), 7):
            raise BadInputError("The scripted policy needs the pose of every body in the layout.")
        self.scene = scene
        self._placed.clear()

    def pose(self, body: int) -> Pose:
        row = self.scene.poses[body]
        return Pose(row[:3], from_quaternion(row[3:].tolist()))

    def pose_of(self, item: Item) -> Pose:
        return self.pose(item.bodies[0])

    @property
    def hand(self) -> Pose:
        return self.pose(self._hand)

    @property
    def base(self) -> Array:
        return self.pose(self._base).position

    def shapes(self, bodies: Sequence[int]) -> Boxes:
        for body in set(bodies) - self._placed.keys():
            self._placed[body] = self._shapes[body].at(self.pose(body))
        return together([self._placed[body] for body in bodies])

    def hull(self, item: Item) -> Boxes:
        """One box around a movable item, in the item's own frame."""
        return self._hulls[item.bodies[0]]

    def outline(self, item: Item) -> Boxes:
        """One box around any item, in the world."""
        if item.movable:
            return self.hull(item).at(self.pose_of(item))
        return self.shapes(item.bodies).bounds()

    def region(self, region: Region) -> Boxes:
        return region.box.at(self.pose(region.body))

    def obstacles(self, without: Collection[int] = (), exact: Item | None = None) -> Boxes:
        """All but the robot and the bodies `without`. Small loose items count as one box each."""
        groups = []
        for item in self.items:
            bodies = [body for body in item.bodies if body not in without]
            rough = bodies and item.movable and not item.regions and item is not exact
            groups.append(self.outline(item) if rough else self.shapes(bodies))
        return together(groups)

    def touching(self, body: int) -> set[int]:
        pairs = self.scene.contacts.tolist()
        return {first + second - body for first, second in pairs if body in (first, second)}

    def is_gripped(self, body: int) -> bool:
        return self.touching(body).issuperset(self._fingers)

    def is_touched(self, body: int) -> bool:
        return not self.touching(body).isdisjoint(self._fingers)

    def is_supported(self, body: int) -> bool:
        return bool(self.touching(body) - {self._hand, self._base, *self._fingers})

    def joint_value(self, joint: Joint) -> float:
        return float(self.scene.joints[joint.index])

    def joint_motion(self, joint: Joint, change: float) -> Pose:
        """What changing a joint by this much does to anything fixed to its body."""
        body = self.pose(joint.body)
        axis = turned(body.rotation, joint.axis)
        if joint.slides:
            return Pose(axis * change, np.eye(3))
        anchor, rotation = body.apply(joint.anchor), about(axis, change)
        return Pose(anchor - rotation @ anchor, rotation)


def _boxes(shapes: Sequence[common_pb2.Shape] | Sequence[common_pb2.Region]) -> Boxes:
    positions = np.array([each.position[:] for each in shapes]).reshape(-1, 3)
    rotations = np.array([from_quaternion(each.quaternion[:]) for each in shapes]).reshape(-1, 3, 3)
    halves = np.array([each.half_size[:] for each in shapes]).reshape(-1, 3)
    return Boxes(Pose(positions, rotations), halves)


def _items(layout: common_pb2.Layout, index: dict[str, int]) -> list[Item]:
    items: dict[str, Item] = {}
    owners = {}
    for body in sorted(layout.bodies, key=lambda body: body.name != body.object):
        item = items.setdefault(body.object, Item(body.object, body.category, body.movable))
        item.bodies.append(index[body.name])
        owners[body.name] = item
    # Regions drawn on the ground are left out, since they give away where a task starts and ends.
    for region in layout.regions:
        if region.body and not owners[region.body].is_ground:
            carried = Region(region.name, index[region.body], _boxes([region]))
            owners[region.body].regions.append(carried)
    for number, joint in enumerate(layout.joints):
        shut, wide = sorted((joint.low, joint.high), key=abs)
        axis, anchor = np.array(joint.axis[:]), np.array(joint.anchor[:])
        owners[joint.body].joints.append(
            Joint(number, index[joint.body], joint.slides, axis, anchor, shut, wide)
        )
    solid = {body.object for body in layout.bodies if body.shapes} - {"robot"}
    return [item for item in items.values() if item.name in solid]
