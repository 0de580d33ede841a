"""Where the bodies of a scene were and what touched what, at every instant of an episode."""

import functools
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from google.protobuf import json_format
from numpy.typing import NDArray

from orch.analyse.signals import Goal, Mask, Signals, as_array, even_entries, lengths
from orch_common.v1 import common_pb2
from orch_common.values import Vector

REACH_M = 0.08
_TALLEST_M = 0.16  # a bottle is grasped this far above its origin
_GRIPPER = ("hand", "left_finger", "right_finger")


class Cast:
    """A layout, indexed. A body is known by its place in the layout; a mask picks several."""

    def __init__(self, layout: common_pb2.Layout) -> None:
        self.names = [body.name for body in layout.bodies]
        self.index = {name: index for index, name in enumerate(self.names)}
        self.objects = np.array([body.object for body in layout.bodies])
        self.robot: Mask = self.objects == "robot"
        self.movable: Mask = np.array([body.movable for body in layout.bodies], bool) & ~self.robot
        self.regions = {region.name: region for region in layout.regions}
        self.joints = list(layout.joints)

    def named(self, *names: str) -> Mask:
        return np.array([name in names for name in self.names])

    def only(self, body: int) -> Mask:
        only: Mask = np.arange(len(self.names)) == body
        return only

    def carrier(self, name: str) -> int | None:
        """The body of that name, or the one that carries the region of that name."""
        return self.index.get(self.regions[name].body if name in self.regions else name)

    def joints_of(self, body: int) -> list[int]:
        """Its own joint if it has one, and otherwise those of its object's other parts."""
        parts = [self.index.get(joint.body, 0) for joint in self.joints]
        own = [joint for joint, part in enumerate(parts) if part == body]
        return own or [j for j, part in enumerate(parts) if self.objects[part] == self.names[body]]


@functools.lru_cache(maxsize=256)
def _cast(layout_json: str) -> Cast:
    return Cast(json_format.Parse(layout_json, common_pb2.Layout(), ignore_unknown_fields=True))


@dataclass(frozen=True)
class Scene:
    cast: Cast
    positions: Vector  # instants x bodies x 3
    quaternions: Vector  # instants x bodies x 4
    joint_values: Vector  # instants x joints
    # One column a contact: its instant and its two bodies.
    contacts: NDArray[np.int64]

    @classmethod
    def of(cls, signals: Signals) -> Self | None:
        """None unless there are poses and contacts of a hand with two fingers."""
        if not (layout := signals.row.get("layout_json")):
            return None
        cast = _cast(layout)
        if not all(name in cast.index for name in _GRIPPER):
            return None
        objects, contacts = (
            even_entries(signals.by_instant("objects")),
            signals.by_instant("contacts"),
        )
        shape = (signals.last + 1, len(cast.names))
        if objects is None or contacts is None or len(objects) != shape[0] * shape[1]:
            return None
        joints = even_entries(signals.by_instant("joints"))
        values = np.empty(0) if joints is None else as_array(joints.field("value"))
        if len(values) != shape[0] * len(cast.joints):
            return None
        return cls(
            cast,
            as_array(objects.field("position").flatten()).reshape(*shape, 3),
            as_array(objects.field("quaternion").flatten()).reshape(*shape, 4),
            values.reshape(shape[0], len(cast.joints)),
            _contact_indices(contacts, cast),
        )

    @cached_property
    def hand(self) -> Vector:
        return self.positions[:, self.cast.index["hand"]]

    @cached_property
    def handled(self) -> list[int]:
        """The movable bodies that the robot ever touches."""
        return [body for body in self.touched_by(self.cast.robot) if self.cast.movable[body]]

    def touching(self, some: Mask, others: Mask) -> Mask:
        instant, a, b = self.contacts
        touching = np.zeros(len(self.positions), bool)
        touching[instant[some[a] & others[b] | some[b] & others[a]]] = True
        return touching

    def touched_by(self, some: Mask, since: int = 0) -> list[int]:
        """The other bodies that `some` touch, the most often touched first."""
        _, a, b = self.contacts[:, self.contacts[0] >= since]
        counts = np.bincount(np.concatenate([b[some[a] & ~some[b]], a[some[b] & ~some[a]]]))
        return sorted(np.flatnonzero(counts).tolist(), key=lambda body: -counts[body])

    def travel(self, body: int) -> Vector:
        """Metres from where it started."""
        return lengths(self.positions[:, body] - self.positions[0, body])

    def height(self, body: int) -> Vector:
        """Metres above where it started."""
        height: Vector = self.positions[:, body, 2] - self.positions[0, body, 2]
        return height

    def reach(self, body: int) -> Vector:
        """Metres from the hand."""
        return lengths(self.positions[:, body] - self.hand)

    def over(self, bodies: Mask) -> Mask:
        """Whether the hand is where it might grasp one of them, allowing for tall ones."""
        apart = self.hand[:, None] - self.positions[:, bodies]
        over: Mask = (lengths(apart[..., :2]) < REACH_M) & (abs(apart[..., 2]) < _TALLEST_M)
        return np.asarray(over.any(axis=1))

    def turned(self, joint: int) -> Vector:
        """The share of its range by which a joint has moved from its start."""
        spec, values = self.cast.joints[joint], self.joint_values[:, joint]
        turned: Vector = abs(values - values[0]) / (spec.high - spec.low or 1.0)
        return turned

    def miss(self, body: int, goal: Goal) -> Vector | None:
        """Metres across the table from a body to the middle of a goal's destination."""
        name = goal.arguments[1] if len(goal.arguments) > 1 else ""
        carrier, region = self.cast.carrier(name), self.cast.regions.get(name)
        if carrier is None and region is None:
            return None
        place = np.array((region and region.position) or (0.0, 0.0, 0.0))
        if carrier is not None:
            place = self.positions[:, carrier] + _rotated(place, self.quaternions[:, carrier])
        return lengths((self.positions[:, body] - place)[:, :2])


def _rotated(vector: Vector, quaternions: Vector) -> Vector:
    w, axis = quaternions[:, :1], quaternions[:, 1:]
    rotated: Vector = vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector)
    return rotated


def _contact_indices(contacts: pa.Array, cast: Cast) -> NDArray[np.int64]:
    pairs, names = contacts.flatten(), pa.array(cast.names)
    bodies = [as_array(pc.index_in(pairs.field(side), names)) for side in "ab"]
    return np.array([as_array(pc.list_parent_indices(contacts)), *bodies], np.int64)
