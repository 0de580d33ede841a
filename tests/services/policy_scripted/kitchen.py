"""A small scene made of boxes, with the names that LIBERO uses. The table's top is at z = 0."""

import numpy as np

from orch_common.records import Scene
from orch_common.v1 import common_pb2
from orch_scripted.world import World

UNTURNED = (1, 0, 0, 0)
HAND_DOWN = (0, 0.5**0.5, 0.5**0.5, 0)


class Kitchen:
    def __init__(self):
        self.layout, self._poses, self._joints = common_pb2.Layout(), [], []
        self._body("arm", "robot", "robot", (-0.66, 0, 0.01))
        for name in ("hand", "left_finger", "right_finger"):
            self._body(name, "robot", "robot", (-0.2, 0, 0.27), HAND_DOWN)
        self.add("table", (0, 0, -0.05), (0.5, 0.6, 0.025), movable=False)

    def add(self, name, foot, half, movable=True):
        """A solid box that stands at `foot`."""
        body = self._body(name, name, name.rstrip("_0123456789"), foot, movable=movable)
        body.shapes.add(position=(0, 0, half[2]), quaternion=UNTURNED, half_size=half)
        return self

    def region(self, name, body, centre, half):
        self.layout.regions.add(
            name=name, body=body, position=centre, quaternion=UNTURNED, half_size=half
        )
        return self

    def cabinet(self, foot):
        name = "wooden_cabinet_1"
        self.add(name, foot, (0.12, 0.1, 0.11), movable=False)
        for level, height in (("top", 0.18), ("middle", 0.11), ("bottom", 0.04)):
            drawer = self._part(name, level, foot, slides=True, low=-0.16, high=0.01)
            self.region(f"{name}_{level}_region", drawer, (0, 0, height), (0.1, 0.07, 0.03))
        return self

    def stove(self, foot):
        self.add("flat_stove_1", foot, (0.09, 0.09, 0.012), movable=False)
        self._part("flat_stove_1", "button", foot, slides=False, low=-0.005, high=2.1)
        return self

    def scene(self):
        return Scene(np.array(self._poses, float), np.array(self._joints), np.empty((0, 2), int))

    def world(self):
        world = World(self.layout)
        world.see(self.scene())
        return world

    def _part(self, owner, name, position, **joint):
        body = self._body(f"{owner}_{name}", owner, owner.removesuffix("_1"), position).name
        self.layout.joints.add(name=name, body=body, axis=(0, 1, 0), anchor=(0, 0, 0), **joint)
        self._joints.append(0.0)
        return body

    def _body(self, name, owner, category, position, quaternion=UNTURNED, movable=False):
        self._poses.append((*position, *quaternion))
        return self.layout.bodies.add(name=name, object=owner, category=category, movable=movable)


def crowded():
    bowl, small = (0.05, 0.05, 0.025), (0.02, 0.02, 0.03)
    kitchen = Kitchen().cabinet((0, -0.4, 0)).stove((-0.3, -0.15, 0))
    kitchen.add("plate_1", (0.06, 0.2, 0), (0.07, 0.07, 0.008))
    kitchen.add("glazed_rim_porcelain_ramekin_1", (-0.2, 0.2, 0), (0.04, 0.04, 0.02))
    kitchen.add("cookies_1", (0.25, 0, 0), (0.03, 0.04, 0.01))
    kitchen.add("basket_1", (0.3, 0.45, 0), (0.08, 0.08, 0.07))
    kitchen.region("basket_1_contain_region", "basket_1", (0, 0, 0.07), (0.06, 0.06, 0.07))
    bowls = [
        (-0.06, 0.2, 0),  # between the plate and the ramekin
        (-0.2, 0.31, 0),  # next to the ramekin
        (0, -0.4, 0.22),  # on the cabinet
        (0, -0.41, 0.155),  # in its top drawer
        (-0.3, -0.15, 0.024),  # on the stove
        (0.25, 0, 0.02),  # on the cookies
        (-0.04, 0, 0),  # at the table's centre
    ]
    for number, foot in enumerate(bowls, 1):
        kitchen.add(f"akita_black_bowl_{number}", foot, bowl)
    others = "ketchup_1 tomato_sauce_1 alphabet_soup_1 milk_1 butter_1 moka_pot_1 moka_pot_2"
    for place, name in enumerate([*others.split(), "porcelain_mug_1", "white_yellow_mug_1"]):
        kitchen.add(name, (0.42, -0.5 + 0.1 * place, 0), small)
    return kitchen
