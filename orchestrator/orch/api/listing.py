"""`orch list`."""

from orch.launch.catalogue import built_in_suites
from orch.plan.targets import BUILT_IN_POLICIES, POLICY_SERVICES
from orch_common.errors import unknown_name

# By kind of thing: each name, with a line about it.
Listing = dict[str, dict[str, str]]


def available(topic: str | None = None) -> Listing:
    """The names that a sweep accepts: all, those of one kind, or the tasks of one suite."""
    suites = {suite.name: suite for suite in built_in_suites()}
    kinds: Listing = {
        "policies": {name: each.summary for name, each in POLICY_SERVICES.items()}
        | BUILT_IN_POLICIES,
        "suites": {
            name: f"{len(each.tasks)} tasks, {each.episodes} episodes each, {each.max_steps} steps"
            for name, each in suites.items()
        },
    }
    if topic not in kinds and topic not in suites:
        from orch.speech.listing import speech_listing  # slow to import

        kinds |= speech_listing()
    if topic is None:
        return kinds
    if topic in kinds:
        return {topic: kinds[topic]}
    if topic in suites:
        tasks = enumerate(suites[topic].tasks)
        return {topic: {str(number): task.instruction for number, task in tasks}}
    raise unknown_name("kind or suite", topic, [*kinds, *suites])
