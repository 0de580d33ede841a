"""The comparison in Chromium."""

import pytest

import orch
from tests.explain.tabletop import Player, Tabletop, dropping, placing
from tests.explain.test_report_page import browser, expect, visit  # noqa: F401

pytestmark = pytest.mark.heavy


def test_the_two_videos_of_a_regression_play_in_step(visit, tmp_path):  # noqa: F811
    policies = {"old": Player(placing()), "new": Player(dropping())}
    orch.sweep(sim=Tabletop(), policy=policies, tasks=0, episodes=1, out=tmp_path / "run")
    board = orch.leaderboard(tmp_path / "run")
    orch.write_comparison(board, html=tmp_path / "page.html", sim=Tabletop())
    page = visit(tmp_path / "page.html")
    expect(page.locator(".duel .badge")).to_have_text(["success", "drop_no_recover"])
    old, new = page.locator(".duel video").all()
    for video in (old, new):
        expect(video).to_have_js_property("readyState", 4)
    old.evaluate("video => { video.currentTime = 1; }")
    expect(new).to_have_js_property("currentTime", 1)
    old.evaluate("video => video.play()")
    expect(new).to_have_js_property("ended", True)
