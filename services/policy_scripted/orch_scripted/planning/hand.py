"""The Panda's hand and wrist: the room they take, and the poses they find awkward.

The hand's frame is at the grip point. The fingers close along x and point along z.

Every cost in this package is on one scale: 0.1 is a slight preference and 1 a likely failure.
"""

import numpy as np

from orch_scripted.boxes import Boxes, aligned
from orch_scripted.poses import UP, Array, Pose, dot, length, level, unit

WIDEST = 0.08  # between the open fingers
FINGERTIP = 0.0095  # half its width, and how far it reaches past the grip point

# Centre and half size of each box. The fingers' are for a closed hand.
_PARTS = np.array(
    [
        [(0.0085, 0, -0.002), (0.0085, 0.009, 0.0113)],
        [(-0.0085, 0, -0.002), (0.0085, 0.009, 0.0113)],
        [(0.013, 0, -0.024), (0.013, 0.0105, 0.009)],
        [(-0.013, 0, -0.024), (0.013, 0.0105, 0.009)],
        [(0, 0, -0.053), (0.101, 0.02, 0.022)],
        [(0, 0, -0.095), (0.104, 0.03, 0.02)],
        [(0, 0, -0.135), (0.052, 0.052, 0.02)],
        [(0, 0, -0.22), (0.085, 0.085, 0.065)],
    ]
)
_OPENS = np.sign(_PARTS[:, 0]) * (0.5, 0, 0)
_SHOULDER_HEIGHT = 0.333
_WRIST_BEHIND_GRIP = 0.2035
_WRIST_OFFSET = 0.088
_UPPER_ARM, _FOREARM, _FOREARM_KINK = 0.327, 0.393, 0.21
_EASY_REACH = (0.3, 0.68)  # from shoulder to wrist
_EASY_TWIST = 2.3  # the last joint stops at 2.9
_HOME_TWIST = np.pi / 4


def hand_at(poses: Pose, opening: Array | float) -> Boxes:
    centres = _PARTS[:, 0] + _OPENS * np.asarray(opening)[..., None, None]
    return aligned(centres, _PARTS[:, 1]).at(poses)


def twist(poses: Pose, base: Array) -> Array:
    """Roughly the angle of the arm's last joint."""
    across, pointing = poses.rotation[..., 0], poses.rotation[..., 2]
    untilted = across + (pointing - UP) * (across[..., 2] / (1.001 - pointing[..., 2]))[..., None]
    wrist = _wrist(poses) - base
    heading = np.arctan2(-untilted[..., 0], untilted[..., 1])
    angle = _HOME_TWIST + np.arctan2(wrist[..., 1], wrist[..., 0]) - heading
    wrapped: Array = (angle + np.pi) % (2 * np.pi) - np.pi
    return wrapped


def strain(poses: Pose, base: Array) -> Array:
    """The cost of holding the hand so."""
    pointing = poses.rotation[..., 2]
    tilt = np.arccos(np.clip(-pointing[..., 2], -1, 1))
    angle = twist(poses, base)
    cost: Array = (
        0.3 * tilt
        + 3 * np.maximum(tilt - np.pi / 2, 0)
        + 0.05 * np.abs(angle - _HOME_TWIST)
        + 3 * np.maximum(np.abs(angle) - _EASY_TWIST, 0)
        + _arm_strain(_wrist(poses) - base - UP * _SHOULDER_HEIGHT, pointing)
    )
    return cost


def _arm_strain(wrist: Array, pointing: Array) -> Array:
    """For an arm with its elbow up: too folded, too stretched, or bent back at the wrist."""
    # The last link stands off from the forearm, on the far side of it.
    forearm = unit(unit(wrist) - 0.5 * UP)
    wrist = wrist - _WRIST_OFFSET * unit(
        forearm - pointing * np.minimum(dot(forearm, pointing), 0.9)[..., None]
    )
    outward, out, up = unit(level(wrist)), length(level(wrist)), wrist[..., 2]
    reach = np.hypot(out, up)
    cosine = (_FOREARM**2 + reach**2 - _UPPER_ARM**2) / (2 * _FOREARM * reach)
    slope = np.arctan2(up, out) - np.arccos(np.clip(cosine, -1, 1)) - _FOREARM_KINK
    ahead, above = dot(pointing, outward), pointing[..., 2]
    in_line = np.maximum(ahead * np.cos(slope) + above * np.sin(slope), 0)
    bent_back = above * np.cos(slope) - ahead * np.sin(slope)
    cost: Array = (
        10 * np.maximum(_EASY_REACH[0] - out, 0)
        + 20 * np.maximum(reach - _EASY_REACH[1], 0)
        + 2 * in_line * np.maximum(bent_back + 0.15, 0)
    )
    return cost


def crowding(clearance: Array) -> Array:
    """The cost of passing this near to something, or through it."""
    cost: Array = 20 * np.maximum(0.01 - clearance, 0) + 100 * np.clip(-clearance, 0, 0.05)
    return cost


def _wrist(poses: Pose) -> Array:
    return poses.apply(-UP * _WRIST_BEHIND_GRIP)
