import json
import sys

import orch
from orch import Scenario
from orch.run.rollout import PIECE_STEPS
from tests.sdk.rig import Track, evaluate


def test_an_episode_longer_than_memory_holds_is_stored_whole_and_in_order(tmp_path):
    steps = 2 * PIECE_STEPS + 1

    def counts_down(episode):
        return episode.logs[PIECE_STEPS].state == {"position": -PIECE_STEPS}

    rules = [counts_down, orch.require_outcome("goal")]
    report = evaluate([lambda state: -1], [Scenario("long", {"position": 0}, steps)], rules)
    report.save(tmp_path)
    logs = json.loads((tmp_path / "episode_results.json").read_text())[0]["logs"]
    assert [(log["step"], log["next_state"]["position"]) for log in logs] == [
        (n, -n - 1) for n in range(steps)
    ]
    assert orch.Run(tmp_path).steps(["step"])["step"].to_pylist() == list(range(steps))
    (case,) = json.loads((tmp_path / "comparison_report.json").read_text())["failure_cases"]
    assert (len(case["failed_rules"]), case["action_trace"]) == (1, [-1] * steps)
    assert report.episodes[0].logs[PIECE_STEPS - 1].next_state == {"position": -PIECE_STEPS}


def test_memory_does_not_grow_with_an_episodes_length():
    held = []

    class Watched(Track):
        def step(self, action, scenario):
            if self.steps % PIECE_STEPS == 1:
                held.append(sys.getallocatedblocks())
            return super().step(action, scenario)

    evaluate(
        [lambda state: -1], [Scenario("long", {"position": 0}, 5 * PIECE_STEPS)], None, Watched()
    )
    assert held[-1] - held[1] < PIECE_STEPS


def test_short_episodes_share_files():
    report = evaluate(scenarios=[Scenario(f"s{n}", {"position": 2}) for n in range(2000)])
    assert len(report.episodes) == 2000
    assert len(report.run.groups()) < 200
