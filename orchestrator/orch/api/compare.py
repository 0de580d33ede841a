"""`orch compare`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orch.analyse.comparison import Comparison
from orch.analyse.divergence import DEFAULT_TOLERANCE, require_tolerance
from orch.analyse.leaderboard import Leaderboard, policies_of
from orch.analyse.pairing import OTHER_START, Side
from orch.analyse.rules import Ruleset
from orch.plan.episodes import TRUE_TEXT
from orch.store.reader import Run
from orch_common.errors import BadInputError, unknown_name

# A run folder, or "RUN:POLICY" for one of its policies.
Source = str | Path

_MAX_DIFFERENCES_SHOWN = 10


def compare(
    base: Source,
    candidate: Source | None = None,
    *,
    condition: str | None = None,
    rules: Ruleset | Source | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    allow_differences: bool = False,
) -> Comparison:
    """Compare two runs, or the two policies of one, start by start."""
    board = leaderboard(
        *filter(None, (base, candidate)),
        condition=condition,
        rules=rules,
        tolerance=tolerance,
        allow_differences=allow_differences,
    )
    if len(board.sides) > 2:
        raise BadInputError(f"{base} has more than two policies. Name two, each as RUN:POLICY.")
    return board.comparisons[0]


def leaderboard(
    *sources: Source,
    condition: str | None = None,
    rules: Ruleset | Source | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    allow_differences: bool = False,
) -> Leaderboard:
    """Rank every policy of one run, or one policy from each source. The first is the base.

    With `rules`, an episode succeeds if it passes them. `allow_differences` compares runs whose
    simulators or protocols differ.
    """
    require_tolerance(tolerance)
    sides = _named(_sides(sources, condition))
    board = Leaderboard(sides if rules is None else _ruled(sides, rules), tolerance)
    for comparison in board.comparisons:
        _require_comparable(comparison, allow_differences)
    return board


def _sides(sources: Sequence[Source], condition: str | None) -> list[Side]:
    runs: dict[Path, Run] = {}
    sides = []
    for source in sources:
        path, wanted = _split(source)
        run = runs.setdefault(path.resolve(), Run(path))
        policies = policies_of(run)
        if wanted is not None and wanted not in policies:
            raise unknown_name("policy", wanted, policies)
        if wanted is None and len(sources) > 1 and len(policies) > 1:
            raise BadInputError(
                f"{path} holds {', '.join(policies)}. Name one, as in {path}:{policies[0]}"
            )
        chosen = _condition(run, condition)
        sides += [Side(run, each, each, chosen) for each in ([wanted] if wanted else policies)]
    if len(sides) < 2:
        raise BadInputError("A comparison needs two runs, or one run of two or more policies.")
    return sides


def _split(source: Source) -> tuple[Path, str | None]:
    """Both a folder's name and a policy's may hold colons."""
    text = str(source)
    if not os.path.isdir(text):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        for colon in reversed([n for n, character in enumerate(text) if character == ":"]):
            if os.path.isdir(text[:colon]):  # noqa: PTH112
                return Path(text[:colon]), text[colon + 1 :]
    return Path(text), None


def _condition(run: Run, wanted: str | None) -> str:
    known = run.manifest.plan.conditions if run.manifest.plan else (TRUE_TEXT,)
    if wanted is not None and wanted not in known:
        raise unknown_name("condition", wanted, known)
    return wanted or (TRUE_TEXT if TRUE_TEXT in known else known[0])


def _named(sides: list[Side]) -> list[Side]:
    """By policy where that tells them apart, else by folder too."""
    for names in (
        [side.policy for side in sides],
        [f"{side.run.path.resolve().name}:{side.policy}" for side in sides],
        [f"{side.run.path}:{side.policy}" for side in sides],
    ):
        if len(set(names)) == len(names):
            break
    else:
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    return [replace(side, name=name) for side, name in zip(sides, names, strict=True)]


def _ruled(sides: list[Side], rules: Ruleset | Source) -> list[Side]:
    from orch.api.rules import check_rules

    runs = dict.fromkeys(side.run for side in sides)
    rulings = {run: check_rules(run.path, rules).rulings for run in runs}
    return [replace(side, rulings=rulings[side.run]) for side in sides]


def _require_comparable(comparison: Comparison, allow_differences: bool) -> None:
    names = f"{comparison.base.name} and {comparison.candidate.name}"
    if comparison.differences and not allow_differences:
        listed = "".join(f"\n  {x}" for x in comparison.differences[:_MAX_DIFFERENCES_SHOWN])
        raise BadInputError(
            f"{names} ran under different rules, so a difference need not be the policy's:{listed}"
            "\nTo compare them all the same, add --allow-differences."
        )
    pairing = comparison.pairing
    if not pairing.played and not pairing.open:
        if pairing.unpaired[OTHER_START]:
            raise BadInputError(f"{names} began every episode from different states.")
        raise BadInputError(f"{names} have no episode in common.")
