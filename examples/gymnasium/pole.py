"""Two policies for CartPole-v1. Action 1 pushes the cart to the right, and 0 to the left."""

from orch_common.adapter import PolicyInput


def lean(observation: PolicyInput) -> int:
    _position, _speed, angle, _spin = observation.state
    return int(angle > 0)


def balance(observation: PolicyInput) -> int:
    _position, _speed, angle, spin = observation.state
    return int(angle + 0.5 * spin > 0)
