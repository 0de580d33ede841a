"""Builds an environment on a model without its textures and purely visual meshes.

They are 99% of a model's size and of the time to compile it, and physics never reads them. Every
name and index stays the same, and `drawing` puts the real ones back.
"""

import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from orch_sim import libraries

_TETRAHEDRON = {
    "vertex": "0 0 0  1 0 0  0 1 0  0 0 1",
    "face": "0 2 1  0 1 3  0 3 2  1 2 3",
    "texcoord": "0 0  1 0  0 1  1 1",
}
_BLANK_TEXTURE = {"builtin": "flat", "width": "1", "height": "1"}
_PLAIN_TEXTURE_KEYS = {"name", "type", "file"}

# An element's attributes but for its name, so equal assets are equal in every task.
Asset = tuple[tuple[str, str], ...]


@dataclass
class LeftOut:
    """What was taken from a model, by the index that it has there."""

    textures: dict[int, Asset] = field(default_factory=dict)
    meshes: dict[int, Asset] = field(default_factory=dict)
    # The mesh of each geom that a sphere stands in for, by the geom's name.
    geoms: dict[str, int] = field(default_factory=dict)

    def assets(self) -> set[Asset]:
        return {*self.textures.values(), *self.meshes.values()}


def build(kind: Any, *arguments: Any, **options: Any) -> tuple[Any, LeftOut]:
    """An environment of class `kind` with a Panda arm, and no observations of its own."""
    env, left_out = kind.__new__(kind), LeftOut()
    # Not in a subclass, which robosuite would register and whose name LIBERO would reject.
    env._initialize_sim = lambda: kind._initialize_sim(env, strip(env.model.get_xml(), left_out))
    env._setup_observables = dict
    # The constructor would also place the objects at random, which `World.start` does instead.
    env._reset_internal = lambda: _reset_robot(env)
    controller = libraries.robosuite().load_controller_config(default_controller="OSC_POSE")
    options |= {"use_camera_obs": False, "has_offscreen_renderer": False}
    # Some sizes are drawn at random, and every worker must get the same ones.
    with libraries.drawing_from(np.random.RandomState(0)):
        env.__init__(*arguments, robots=["Panda"], controller_configs=controller, **options)
    del env._reset_internal
    return env, left_out


def _reset_robot(env: Any) -> None:
    libraries.robosuite().environments.robot_env.RobotEnv._reset_internal(env)


def strip(xml: str, left_out: LeftOut) -> str:
    root = ET.fromstring(xml)
    # robosuite's limits on contacts would reserve 1.2 GB.
    for size in root.iter("size"):
        size.attrib = {"memory": "64M"}
    _strip_textures(root, left_out)
    _strip_meshes(root, left_out)
    return ET.tostring(root, encoding="unicode")


def _strip_textures(root: ET.Element, left_out: LeftOut) -> None:
    drawn = [geom for geom in root.iter("geom") if geom.get("group", "0") != "0"]
    worn = {each.get("material") for each in [*drawn, *root.iter("site")]}
    seen = {each.get("texture") for each in root.iter("material") if each.get("name") in worn}
    for index, texture in enumerate(root.iter("texture")):
        if "file" in texture.attrib and texture.attrib.keys() <= _PLAIN_TEXTURE_KEYS:
            if texture.get("name") in seen or texture.get("type") == "skybox":
                left_out.textures[index] = _asset(texture)
            del texture.attrib["file"]
            texture.attrib.update(_BLANK_TEXTURE)


def _strip_meshes(root: ET.Element, left_out: LeftOut) -> None:
    geoms = [geom for geom in root.iter("geom") if "mesh" in geom.attrib]
    needed = {geom.get("mesh") for geom in geoms if not _is_visual(geom)}
    indices = {}
    for index, mesh in enumerate(root.iter("mesh")):
        if (name := mesh.get("name")) and name not in needed:
            indices[name], left_out.meshes[index] = index, _asset(mesh)
            mesh.attrib = {"name": name, **_TETRAHEDRON}
    for number, geom in enumerate(geoms):
        if geom.attrib["mesh"] in indices:
            name = geom.attrib.setdefault("name", f"unnamed_visual_{number}")
            left_out.geoms[name] = indices[geom.attrib.pop("mesh")]
            geom.attrib.update(type="sphere", size="0.001")


def _is_visual(geom: ET.Element) -> bool:
    """robosuite takes a body's inertia from group 0 alone."""
    collides = geom.get("contype") != "0" or geom.get("conaffinity") != "0"
    return geom.get("type") == "mesh" and not collides and geom.get("group", "0") != "0"


def _asset(element: ET.Element) -> Asset:
    return tuple(sorted(item for item in element.attrib.items() if item[0] != "name"))
