import numpy as np
import pytest

from orch_scripted.boxes import FAR, Boxes, aligned, clearance, rise
from orch_scripted.planning.hand import hand_at
from orch_scripted.planning.route import cruising_height
from orch_scripted.planning.transfer import choose_grasp, sidestep
from orch_scripted.poses import UP, Pose, about, rotation_vector, unit
from tests.services.policy_scripted.kitchen import Kitchen

CUBE = aligned(np.zeros((1, 3)), np.full((1, 3), 0.1))


def cubes_at(*centres, turn=0.0):
    rotations = np.tile(about(UP, turn), (len(centres), 1, 1, 1))
    return Boxes(Pose(np.array(centres)[:, None], rotations), np.full((len(centres), 1, 3), 0.1))


def grasp_of(kitchen, tried=()):
    world = kitchen.world()
    item = world.items[1]
    tried = [world.pose_of(item).inverse() @ grasp.pose for grasp in tried]
    return choose_grasp(world, item, None, tried)


def butter():
    return Kitchen().add("butter_1", (0, 0, 0), (0.045, 0.02, 0.01))


def test_a_rotation_and_its_vector_are_inverses():
    axis = unit(np.array([1.0, -2.0, 0.5]))
    assert rotation_vector(about(axis, 2.5)) == pytest.approx(axis * 2.5)
    assert about(UP, np.pi / 2) @ [1, 0, 0] == pytest.approx([0, 1, 0])


def test_clearance_is_the_gap_or_the_overlap():
    movers = cubes_at((0.21, 0, 0), (0.15, 0, 0), (5, 0, 0))
    assert clearance(movers, CUBE, np.zeros(3)) == pytest.approx([0.01, -0.05, FAR])


def test_clearance_allows_for_turning_and_for_what_lies_on_the_way():
    turned = cubes_at((0.25, 0, 0), turn=np.pi / 4)
    assert clearance(turned, CUBE, np.zeros(3)) == pytest.approx([0.15 - 0.1 * 2**0.5])
    assert clearance(cubes_at((1, 0, 0)), CUBE, np.array([-2.0, 0, 0]))[0] < 0


def test_rise_clears_what_is_overhead_and_ignores_what_is_beside():
    movers = cubes_at((0, 0, -0.5), (0.3, 0, -0.5), (0, 0, 0.5))
    assert rise(movers, CUBE)[0] == pytest.approx([0.7, 0, 0])


def test_a_box_is_grasped_from_above_across_its_narrow_side():
    grasp = grasp_of(butter())
    assert np.abs(grasp.pose.rotation[:, 0]) == pytest.approx([0, 1, 0])
    assert grasp.pose.rotation[:, 2] == pytest.approx(-UP)


def test_the_hand_keeps_clear_of_a_tall_neighbour():
    kitchen = butter().add("milk_1", (0, 0.125, 0), (0.03, 0.03, 0.035))
    world = kitchen.world()
    milk = world.outline(world.items[2])
    usual, careful = (
        clearance(hand_at(grasp.pose[None], grasp.opening), milk, np.zeros(3))[0]
        for grasp in (grasp_of(butter()), grasp_of(kitchen))
    )
    assert usual < 0 < careful


def test_a_grasp_that_failed_is_not_the_next_choice():
    first = grasp_of(butter())
    assert not np.allclose(grasp_of(butter(), [first]).pose.rotation, first.pose.rotation, atol=0.1)


def test_what_is_too_wide_for_the_hand_has_no_grasp():
    assert grasp_of(Kitchen().add("crate_1", (0, 0, 0), (0.1, 0.1, 0.05))) is None


def test_an_item_under_an_overhang_is_first_moved_aside():
    kitchen = butter().add("shelf_1", (0.11, 0, 0.15), (0.1, 0.3, 0.01), movable=False)
    world = kitchen.world()
    assert sidestep(world, world.items[1])[0] < -0.03


def test_the_route_goes_over_a_wall_and_stays_low_without_one():
    walled = Kitchen().add("wall_1", (0, 0, 0), (0.01, 0.3, 0.2), movable=False)
    heights = [
        cruising_height(world, world.hand.shifted(np.array([0.4, 0, 0])), 0.08, None)
        for world in (Kitchen().world(), walled.world())
    ]
    assert heights[0] == pytest.approx(0.27)
    assert 0.41 < heights[1] < 0.45
