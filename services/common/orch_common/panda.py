"""The Panda arm's conventions in LIBERO and robosuite, for simulators and policies to declare."""

from orch_common.v1 import common_pb2

CONTROL_HZ = 20.0
ACTION = common_pb2.ActionSpec(
    kind=common_pb2.ACTION_KIND_HAND_DELTA,
    names=["dx", "dy", "dz", "drx", "dry", "drz", "gripper"],
    low=[-1.0] * 7,
    high=[1.0] * 7,
    gripper=common_pb2.GRIPPER_HIGH_CLOSES,
    rotation=common_pb2.ROTATION_AXIS_ANGLE,
)
STATE = common_pb2.StateSpec(
    names=["x", "y", "z", "rx", "ry", "rz", "left_finger", "right_finger"],
    rotation=common_pb2.ROTATION_AXIS_ANGLE,
)
AGENTVIEW = common_pb2.Camera(name="agentview", height=256, width=256)
WRIST = common_pb2.Camera(name="wrist", height=256, width=256)
