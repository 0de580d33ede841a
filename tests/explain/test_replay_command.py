import av
import numpy as np
import PIL.Image
import pytest

import orch
from orch.present.clips import caption
from tests import support
from tests.explain.injection import CAMERA
from tests.explain.tabletop import Player, Tabletop, placing

SUCCESS, DROP = "arm/table/0/0/7/text", "arm/table/0/1/7/text"
TABLETOP = ("--sim", "tests.explain.tabletop:Tabletop")


def decoded(path):
    with av.open(path) as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
        return np.array(frames), float(file.streams.video[0].average_rate)


def test_a_replay_has_every_instant_in_real_time(mixed_run, tmp_path):
    path = orch.replay(mixed_run, SUCCESS, tmp_path / "a.mp4", captions=False, sim=Tabletop())
    episode = orch.Run(mixed_run).episode(SUCCESS)
    frames, fps = decoded(path)
    assert (len(frames), fps) == (episode.row["num_steps"] + 1, 20)
    drawn = Tabletop().draw([CAMERA], episode.steps["sim_state"][20].as_py())
    assert abs(frames[20].astype(int) - drawn[CAMERA.name].pixels()).mean() < 2


def test_cameras_stand_side_by_side_below_a_caption(mixed_run, tmp_path):
    cameras = ("--camera", "agentview,wrist", "--size", 101)
    support.orch("replay", mixed_run, SUCCESS, *TABLETOP, *cameras, "--out", tmp_path / "a.mp4")
    frames, _ = decoded(tmp_path / "a.mp4")
    assert frames.shape[1:] == (146, 202, 3)
    assert frames[-1, :40].max() > 200


def test_captions_name_the_latest_event_and_then_the_cause(mixed_run):
    row = orch.Run(mixed_run).episode(DROP).row
    at = row["failure_step"]
    assert caption(row, at - 1, 240, 30) == ("lift bowl", f"step {at - 1}/240")
    assert caption(row, at, 240, 30) == ("drop bowl", f"step {at}/240   failure: drop_no_recover")


def test_a_misspelt_episode_suggests_the_nearest(mixed_run):
    with pytest.raises(orch.BadInputError, match="Did you mean 'arm/table/0/1/7/text'"):
        orch.replay(mixed_run, "arm/table/0/1/7")


def test_code_that_a_run_names_is_not_imported_unasked(tmp_path):
    orch.sweep(sim=TABLETOP[1], policy="random", tasks=0, max_steps=3, out=tmp_path)
    with pytest.raises(orch.BadInputError, match="name its simulator, 'tabletop', with --sim"):
        orch.replay(tmp_path, "random/table/0/0/7/text")
    assert not list(tmp_path.glob("replays/*"))


def test_frames_from_a_changed_simulator_are_not_passed_off_as_exact(tmp_path):
    policy = {"arm": Player(placing(), cameras=[CAMERA])}
    orch.sweep(sim=Tabletop(), policy=policy, tasks=0, max_steps=10, out=tmp_path)
    changed = (*TABLETOP, "--sim-option", "tint=1")
    done = support.orch("replay", tmp_path, SUCCESS, "--sent-frames", *changed, status=1)
    assert "0 of 2 frames match" in done.stdout
    assert "details.tint was '0', is now '1'" in done.stderr


def test_a_blind_policy_has_no_frames_to_show(mixed_run):
    with pytest.raises(orch.BadInputError, match="was sent no frames"):
        orch.sent_frames(mixed_run, SUCCESS, sim=Tabletop())


@pytest.mark.opengl
def test_mujoco_draws_again_the_very_frames_that_the_policy_saw(tmp_path):
    seen = []

    def descend(observation):
        seen.append(observation.images[CAMERA.name])
        return [[0.3, 0, -0.8, 0, 0, 0, -1]] * 4

    descend.cameras, policy = [CAMERA.name], {"eye": descend}
    orch.sweep(policy=policy, tasks=1, episodes=1, max_steps=12, workers=1, out=tmp_path)
    frames = orch.sent_frames(tmp_path, "eye/robosuite/1/0/7/text")
    assert [(frame.step, frame.exact) for frame in frames] == [(0, True), (4, True), (8, True)]
    assert np.array_equal([np.array(PIL.Image.open(frame.path)) for frame in frames], seen)
