"""The privileged view of a model: rigid pieces with their shapes, joints, regions and contacts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from orch_common.records import Scene
from orch_common.v1 import common_pb2
from orch_common.values import Vector

# Each of the robot's bodies that starts a piece; the hand is posed at the grip point.
_ROBOT = {
    "robot0_base": "arm",
    "robot0_right_hand": "hand",
    "gripper0_leftfinger": "left_finger",
    "gripper0_rightfinger": "right_finger",
}
_GRIP_BODY = "gripper0_eef"
_FLOOR_HALF_THICKNESS = 0.01
_SHAPES = {
    int(mujoco.mjtGeom.mjGEOM_PLANE): common_pb2.SHAPE_KIND_BOX,
    int(mujoco.mjtGeom.mjGEOM_BOX): common_pb2.SHAPE_KIND_BOX,
    int(mujoco.mjtGeom.mjGEOM_SPHERE): common_pb2.SHAPE_KIND_SPHERE,
    int(mujoco.mjtGeom.mjGEOM_CYLINDER): common_pb2.SHAPE_KIND_CYLINDER,
    int(mujoco.mjtGeom.mjGEOM_CAPSULE): common_pb2.SHAPE_KIND_CAPSULE,
}


@dataclass(frozen=True)
class Thing:
    """An object as instructions and goals know it."""

    name: str
    category: str


class SceneReader:
    """`things` are keyed by their root body. Those that are None are left out."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        things: Mapping[str, Thing | None],
        sites: Iterable[str] = (),
        regions: Iterable[common_pb2.Region] = (),
    ) -> None:
        self._model, self._data = model, data
        self.layout = common_pb2.Layout(regions=regions)
        self._frames: list[int] = []
        self._piece_of: dict[int, int] = {}
        for body in range(model.nbody):
            self._add_body(body, things)
        self._frame_ids = np.array(self._frames)
        self._geom_pieces = np.array([self._piece_of.get(body, 0) for body in model.geom_bodyid])
        mujoco.mj_kinematics(model, data)
        for geom in np.flatnonzero(model.geom_contype | model.geom_conaffinity):
            self._add_shape(int(geom))
        self._joint_addresses = self._add_joints()
        for site in sites:
            self._add_region(site)

    def read(self) -> Scene:
        data, frames, count = self._data, self._frame_ids, len(self._frames)
        touching = np.zeros((count, count), bool)
        first, second = self._geom_pieces[data.contact.geom].T
        apart = first != second
        touching[np.minimum(first, second), np.maximum(first, second)] = apart
        poses = np.concatenate([data.xpos[frames], data.xquat[frames]], axis=1)
        return Scene(poses, data.qpos[self._joint_addresses], np.array(touching.nonzero()).T)

    def _add_body(self, body: int, things: Mapping[str, Thing | None]) -> None:
        """A body starts a piece, or joins the one that its parent is in."""
        name, parent = self._model.body(body).name, int(self._model.body_parentid[body])
        if body == 0:
            self._add_piece(body, "floor", Thing("floor", "floor"))
        elif name == "floor":
            self._piece_of[body] = 0
        elif name in _ROBOT:
            self._add_piece(body, _ROBOT[name], Thing("robot", "robot"))
        elif parent == 0:
            if thing := things.get(name, Thing(name, name)):
                self._add_piece(body, thing.name, thing)
        elif parent in self._piece_of:
            above = self.layout.bodies[self._piece_of[parent]]
            if self._model.body_jntnum[body] and above.object != "robot":
                self._add_piece(body, name, Thing(above.object, above.category))
            else:
                self._piece_of[body] = self._piece_of[parent]

    def _add_piece(self, body: int, name: str, thing: Thing) -> None:
        root = self._model.body_rootid[body]
        movable = bool(self._model.body_dofnum[root] == 6)
        self._piece_of[body] = len(self._frames)
        self._frames.append(self._model.body(_GRIP_BODY).id if name == "hand" else body)
        self.layout.bodies.add(
            name=name, object=thing.name, category=thing.category, movable=movable
        )

    def _add_shape(self, geom: int) -> None:
        piece = self._geom_pieces[geom]
        # The arm is many links under one name, so no shape is fixed in its frame.
        if self.layout.bodies[piece].name == "arm":
            return
        kind, (centre, half_size) = self._model.geom_type[geom], self._bounds(geom)
        rotation = self._data.geom_xmat[geom].reshape(3, 3)
        position, quaternion = self._local(
            piece, self._data.geom_xpos[geom] + rotation @ centre, rotation
        )
        self.layout.bodies[piece].shapes.add(
            kind=_SHAPES.get(kind, common_pb2.SHAPE_KIND_MESH),
            position=position,
            quaternion=quaternion,
            half_size=half_size,
        )

    def _bounds(self, geom: int) -> tuple[Vector, Vector]:
        """The centre and half size of a geom's bounding box, in its own frame."""
        if self._model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE:
            half_size = np.append(self._model.geom_size[geom, :2], _FLOOR_HALF_THICKNESS)
            return np.array([0, 0, -_FLOOR_HALF_THICKNESS]), half_size
        return self._model.geom_aabb[geom, :3], self._model.geom_aabb[geom, 3:]

    def _add_joints(self) -> np.ndarray:
        addresses = []
        for joint in map(self._model.joint, range(self._model.njnt)):
            piece = self.layout.bodies[self._piece_of[joint.bodyid[0]]]
            if piece.object != "robot" and joint.type[0] != mujoco.mjtJoint.mjJNT_FREE:
                addresses.append(joint.qposadr[0])
                self.layout.joints.add(
                    name=joint.name,
                    body=piece.name,
                    slides=bool(joint.type[0] == mujoco.mjtJoint.mjJNT_SLIDE),
                    axis=joint.axis,
                    anchor=joint.pos,
                    low=joint.range[0],
                    high=joint.range[1],
                )
        return np.array(addresses, np.int64)

    def _add_region(self, name: str) -> None:
        site, placed = self._model.site(name), self._data.site(name)
        piece = self._piece_of[site.bodyid[0]]
        position, quaternion = self._local(piece, placed.xpos, placed.xmat.reshape(3, 3))
        self.layout.regions.add(
            name=name,
            body=self.layout.bodies[piece].name,
            position=position,
            quaternion=quaternion,
            half_size=site.size,
        )

    def _local(
        self, piece: int, position: Vector, rotation: Vector
    ) -> tuple[Sequence[float], Sequence[float]]:
        """A pose in the world, as a position and quaternion in the frame of a piece."""
        frame = self._data.body(self._frames[piece])
        inverse, quaternion = frame.xmat.reshape(3, 3).T, np.empty(4)
        mujoco.mju_mat2Quat(quaternion, (inverse @ rotation).ravel())
        return (inverse @ (position - frame.xpos)).tolist(), quaternion.tolist()
