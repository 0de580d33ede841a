"""`orch rules`."""

from pathlib import Path

from orch.analyse.rates import summarise
from orch.analyse.rule_files import load_ruleset
from orch.analyse.rules import Ruleset
from orch.analyse.ruling import RuleCheck, judge
from orch.store.reader import Run


def check_rules(run: str | Path, rules: Ruleset | str | Path) -> RuleCheck:
    """Judge every stored episode by a ruleset, or a file of one. The run is not changed."""
    stored = Run(run)
    ruleset = rules if isinstance(rules, Ruleset) else load_ruleset(rules)
    tally = summarise(stored).tally
    return RuleCheck(stored.path, list(judge(stored, ruleset)), tally.errors + tally.missing)
