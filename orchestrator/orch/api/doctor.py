"""`orch doctor`."""

from collections.abc import Iterator, Mapping

from orch.doctor import machine, services
from orch.doctor.check import Check
from orch.progress import Progress


def diagnose(
    sim: object = None,
    sim_option: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Iterator[Check]:
    """Each check as it finishes. Nothing is downloaded but the default services' packages."""
    progress = progress or Progress()
    yield (cache := machine.check_cache())
    yield machine.check_docker()
    yield machine.check_gpu()
    yield machine.check_video()
    yield (assets := machine.check_assets())
    yield from services.check_containers()
    if cache.status == "problem":
        return
    yield services.check_policy_service(progress)
    # Somebody else's simulator brings its own assets.
    with_libero = assets.status == "ok" or sim not in (None, "sim")
    yield from services.check_sim_service(sim or "sim", sim_option or {}, with_libero, progress)
