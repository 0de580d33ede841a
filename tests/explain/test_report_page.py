"""The page in Chromium, opened from a file with the network off."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import orch
from tests.explain.tabletop import Player, Tabletop, dropping

pytestmark = pytest.mark.heavy
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=300_000)


@pytest.fixture
def visit(browser):
    """Afterwards, no page may have logged an error or asked for anything but files."""
    problems, contexts = [], []

    def visit(path, anchor="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message))
        page.on(
            "request", lambda request: re.match("http", request.url) and problems.append(request)
        )
        page.goto(path.as_uri() + anchor)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="module")
def report(mixed_run, tmp_path_factory):
    """Moved after it was made, as when it is sent to someone."""
    made = tmp_path_factory.mktemp("page") / "made"
    orch.report(mixed_run, out=made / "my report #1.html", videos=2, sim=Tabletop())
    return made.rename(made.with_name("moved")) / "my report #1.html"


def test_the_grid_has_a_cell_for_each_episode(visit, report):
    page = visit(report)
    expect(page.locator(".headline .stat")).to_have_text("33.3%")
    expect(page.locator(".cell")).to_have_count(6)
    expect(page.locator(".cell[data-outcome=drop_no_recover]")).to_have_count(3)


def test_a_failure_opens_with_its_annotated_plot(visit, report):
    labels = visit(report).locator(".timeline .label")
    expect(labels).to_contain_text(["grasp", "lift", "drop"])


def test_the_video_waits_at_the_failure_and_the_plot_follows_it(visit, report, mixed_run):
    page, row = visit(report), orch.Run(mixed_run).episode("arm/table/0/1/7/text").row
    video, playhead = page.locator("video"), page.locator(".playhead")
    expect(playhead).to_have_attribute("visibility", "visible")
    seconds = video.evaluate("video => video.currentTime")
    assert seconds == pytest.approx(row["failure_step"] / 20, abs=0.1)
    before = playhead.get_attribute("x1")
    video.evaluate("video => { video.muted = true; return video.play() }")
    expect(playhead).not_to_have_attribute("x1", before)


def test_filters_narrow_the_grid_and_the_list(visit, report):
    page = visit(report)
    page.select_option("[name=event]", "miss")
    expect(page.locator("#matching")).to_have_text("1 of 6 episodes")
    expect(page.locator(".cell.faded")).to_have_count(5)
    page.locator("#list button").click()
    expect(page.locator("#viewer")).to_contain_text("Closed on nothing once")


def test_a_link_opens_an_episode(visit, report):
    page = visit(report, "#episode=arm%2Ftable%2F0%2F4%2F7%2Ftext")
    expect(page.locator("#viewer .badge")).to_have_text("success")


def test_the_theme_follows_the_system_and_can_be_switched(visit, report):
    page = visit(report, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_it_fits_a_phone(visit, report):
    page = visit(report, viewport={"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_instructions_and_names_stay_text(visit, tmp_path):
    text = "</script><img src=x onerror=alert(1)> \"quoted\" 'too' &amp; <!--"
    orch.sweep(sim=Tabletop([text]), policy={text: Player(dropping())}, out=tmp_path)
    page = visit(orch.report(tmp_path, videos=0).path)
    expect(page.locator("#viewer h3")).to_have_text(text)
    expect(page.locator("h1")).to_have_text(f"{text} on table")
    expect(page.locator("img")).to_have_count(0)
