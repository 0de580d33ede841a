"""Writes a scenario report's four files, in flat memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from orch.present.files import text_file
from orch.sdk import figures
from orch.sdk.report import KEYS, EvalReport
from orch_common.disk import writing
from orch_common.values import to_json

LOGS, EPISODES = "decision_logs.jsonl", "episode_results.json"
COMPARISON, MARKDOWN = "comparison_report.json", "report.md"


def write_outputs(report: EvalReport, folder: Path) -> None:
    with text_file(folder / LOGS) as logs, text_file(folder / EPISODES) as episodes:
        _write_episodes(report, logs, episodes)
    cases = map(figures.failure_case, report.failed)
    parts = {key: cases if key == "failure_cases" else getattr(report, key) for key in KEYS}
    with text_file(folder / COMPARISON) as file:
        file.writelines(_json_pieces(parts, 0))
        file.write("\n")
    with text_file(folder / MARKDOWN) as file:
        file.write(report.to_markdown())


def remove_outputs(folder: Path) -> None:
    """Those of an earlier run, which would pass for the new one's."""
    with writing(folder):
        for name in (LOGS, EPISODES, COMPARISON, MARKDOWN):
            (folder / name).unlink(missing_ok=True)


def _write_episodes(report: EvalReport, logs: TextIO, episodes: TextIO) -> None:
    episodes.write("[")
    for number, episode in enumerate(report.episodes):
        episodes.write(f'{"," * bool(number)}\n{to_json(episode.without_logs())[:-1]},"logs":[')
        for step, line in enumerate(episode.logs.lines()):
            logs.write(f"{line}\n")
            episodes.write(f",\n  {line}" if step else f"\n  {line}")
        episodes.write("]}")
    episodes.write("\n]\n")


def _json_pieces(value: Any, depth: int) -> Iterator[str]:
    """The two outer levels have an entry on each line. An iterator is written as a list."""
    members = value.values() if isinstance(value, dict) else ()
    lazy = any(isinstance(each, Iterator) for each in (value, *members))
    if not (lazy or (depth < 2 and isinstance(value, dict | list) and value)):
        yield to_json(value)
        return
    keyed = isinstance(value, dict)
    indent = "\n" + "  " * depth if depth < 2 else ""
    yield "{" if keyed else "["
    for number, item in enumerate(value):
        yield (
            "," * bool(number)
            + (indent and f"{indent}  ")
            + (f"{to_json(item)}: " if keyed else "")
        )
        yield from _json_pieces(value[item] if keyed else item, depth + 1)
    yield indent + ("}" if keyed else "]")
