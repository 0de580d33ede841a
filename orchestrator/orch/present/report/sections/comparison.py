"""In a run of several policies: each against the first, and a leaderboard."""

from collections.abc import Iterator

from orch.analyse.pairing import Side
from orch.present.report.page import Section
from orch.present.report.sections import Subject


def sections(subject: Subject) -> Iterator[Section]:
    plan = subject.run.manifest.plan
    if plan is None or len(plan.policies) < 2:
        return
    from orch.analyse.leaderboard import Leaderboard, policies_of
    from orch.present.report.comparison import Cinema, comparison_sections

    run, condition = subject.run, plan.conditions[0]
    board = Leaderboard([Side(run, policy, policy, condition) for policy in policies_of(run)])
    media, videos = subject.media, subject.videos
    cinema = Cinema(lambda _, ids: subject.draw_videos(ids), media, videos) if media else None
    yield from comparison_sections(board, cinema=cinema)
