"""Settings for property tests. ORCH_TEST_EXAMPLES=100 tries a hundred times as many examples."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples=100):
    return settings(
        max_examples=examples * int(os.environ.get("ORCH_TEST_EXAMPLES", "1")),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
