import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orch_common.errors import BadInputError
from orch_robot.arm import Arm
from orch_robot.config import Limit, RobotConfig
from orch_robot.driver import Driver, Reading
from tests.robot.bench import LIMIT, SETTINGS

LIMITS = {"a": Limit(low=-1, high=2, step=0.25, home=0), "b": Limit(low=0, high=1, step=5, home=0)}


class Spy(Driver):
    names = ("a", "b")

    def __init__(self):
        self.position, self.sent, self.stops = np.zeros(2), [], 0

    def read(self):
        return Reading(self.position)

    def send(self, target):
        self.sent.append((target, self.position))

    def stop(self):
        self.stops += 1


pairs = st.tuples(*[st.floats() | st.floats(-3, 3)] * 2)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.tuples(pairs | st.just((0.5, 0.5)), pairs), max_size=10))
def test_out_of_range_commands_never_reach_the_driver(readings_and_actions):
    driver = Spy()
    arm = Arm(driver, LIMITS)
    for reading, action in readings_and_actions:
        driver.position = np.array(reading)
        arm.release()
        arm.read()
        if np.isfinite(action).all():
            assert (arm.move(np.array(action)) is None) == bool(arm.stopped)
        else:
            with pytest.raises(BadInputError, match="not finite"):
                arm.move(np.array(action))
    for target, position in driver.sent:
        assert (target >= [-1, 0]).all() and (target <= [2, 1]).all()
        assert (abs(target - position) <= np.array([0.25, 5]) + 1e-12).all()


def test_a_stop_holds_until_it_is_released():
    driver = Spy()
    arm = Arm(driver, LIMITS)
    arm.stop("a test")
    assert (arm.move(np.ones(2)), driver.sent, driver.stops) == (None, [], 1)
    arm.release()
    assert arm.move(np.ones(2)).tolist() == [0.25, 1]


def test_every_joint_needs_limits():
    with pytest.raises(BadInputError, match="no limits for b"):
        Arm(Spy(), {"a": LIMITS["a"]})


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({}, "limits: .* at least 1 item"),
        ({"a": {"low": 0, "high": 1, "home": 0}}, "limits.a.step: Field required"),
        ({"a": LIMIT | {"high": float("inf")}}, "finite"),
        ({"a": LIMIT | {"home": 3}}, "home must lie between"),
        ({"a": LIMIT | {"hihg": 3}}, "Did you mean 'high'"),
    ],
)
def test_a_robot_file_without_sound_limits_is_refused(limits, message):
    with pytest.raises(BadInputError, match=message):
        RobotConfig.of(SETTINGS | {"driver": {}, "limits": limits})
