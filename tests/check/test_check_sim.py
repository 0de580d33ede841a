import numpy as np
import pytest

from orch.api.check import check_server
from orch_common.adapter import as_policy
from orch_common.errors import BadInputError, unknown_name
from orch_common.servicers import PolicyServicer, SimServicer
from orch_common.v1 import common_pb2
from orch_common.values import as_vector
from tests.check.servers import outcomes
from tests.support import serving
from tests.toy import LineEpisode, LineSim, Walker

pytestmark = pytest.mark.usefixtures("small_messages")


class Episode(LineEpisode):
    def step(self, actions, delay_s=0.0):
        return super().step([as_vector(action, 2, "action") for action in actions])


class Strict(LineSim):
    def __init__(self, episode=Episode):
        super().__init__()
        self.episode = episode

    def reset(self, reset):
        if reset.suite != "line":
            raise unknown_name("suite", reset.suite, ["line"])
        bad_camera = any(each.name != "top" or each.width > 6 for each in reset.cameras)
        if reset.task_id > 2 or reset.init_index > 49 or bad_camera:
            raise BadInputError("No such task, start or camera.")
        return self.episode(reset.init_index + 1.0, reset.cameras, 0)


def check(sim, **settings):
    with serving(SimServicer(sim)) as address:
        return check_server(address, **settings)


def failures(sim):
    return outcomes(check(sim), "failed")


def test_a_good_simulator_passes_every_check():
    assert {finding.outcome for finding in check(Strict()).findings} == {"passed"}


def test_a_simulator_that_takes_any_suite_fails():
    assert "Refuse a suite that is not described" in failures(LineSim())["bad messages"]


def test_a_simulator_that_takes_any_action_fails():
    assert "an action of the wrong size" in failures(Strict(LineEpisode))["bad messages"]


def test_an_unseeded_start_fails():
    class Unseeded(Episode):
        def __init__(self, target, *rest):
            super().__init__(target + np.random.random(), *rest)

    assert "only from the reset's fields" in failures(Strict(Unseeded))["seeding"]


def test_a_world_shared_between_streams_fails():
    world = {}

    class Shared(Episode):
        position = property(lambda _: world["x"], lambda _, x: world.update(x=x))

    assert "while another was open" in failures(Strict(Shared))["isolation"]


def test_a_chunk_applied_backwards_fails():
    class Backwards(Episode):
        def step(self, actions, delay_s=0.0):
            return super().step(actions[::-1])

    assert "in order" in failures(Strict(Backwards))["chunks"]


def test_images_on_every_step_of_a_chunk_fail():
    class Wasteful(Episode):
        def snapshot(self, draw):
            return super().snapshot(True)

    assert "after a chunk's last action" in failures(Strict(Wasteful))["cameras"]


def test_a_state_of_the_wrong_size_fails():
    class Misdescribed(Strict):
        def describe(self):
            described = super().describe()
            described.state.names.append("speed")
            return described

    assert "state must be 3 numbers" in failures(Misdescribed())["shapes"]


class Robot(Strict):
    def __init__(self):
        self.resets, self.commands = 0, []
        commands = self.commands

        class Recorded(Episode):
            def step(self, actions, delay_s=0.0):
                commands.extend(action.tolist() for action in actions)
                return super().step(actions)

        super().__init__(Recorded)

    def describe(self):
        described = super().describe()
        described.physical, described.deterministic = True, False
        described.action.kind = common_pb2.ACTION_KIND_JOINT_POSITION
        described.action.names[:] = described.state.names
        return described

    def reset(self, reset):
        self.resets += 1
        return super().reset(reset)


def test_a_real_robot_is_not_even_reset():
    robot = Robot()
    result = check(robot)
    assert result.passed
    assert "--move-robot" in outcomes(result, "skipped")["shapes"]
    assert (robot.resets, robot.commands) == (0, [])


def test_a_real_robot_that_may_move_is_only_told_to_stay_where_it_is():
    robot = Robot()
    assert {"shapes", "cameras"} <= outcomes(check(robot, move_robot=True), "passed").keys()
    assert robot.commands == [[0.0, 1.0]] * 6


def test_a_real_robot_is_not_used_to_check_a_policy():
    robot = Robot()
    with (
        serving(PolicyServicer(as_policy(Walker))) as address,
        pytest.raises(BadInputError, match="real robot"),
    ):
        check_server(address, sim=robot)
    assert robot.resets == 0
