"""Checks of a running simulator against the stored reference."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from orch.doctor.check import Check
from orch.doctor.probes import Probe, block_colours, reference, settled_positions
from orch_common.errors import OrchError
from orch_common.interfaces import Sim

_POSE_TOLERANCE_M = 0.001
# Of 255. Versions of Mesa differ by less than 1, and MuJoCo 3.3.3's darker floor by over 30.
_COLOUR_TOLERANCE = 8.0
_OPENGL_FIX = (
    "On Debian or Ubuntu: apt-get install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri. "
    "No GPU or display is needed. If MUJOCO_GL is set, unset it."
)
_RERUN = "Run `ORCH_VERBOSE=1 orch doctor` to see the simulator's log."


def check_simulator(sim: Sim, with_libero: bool) -> Iterator[Check]:
    described, standard = sim.describe(), reference()
    # A reset would move a real robot.
    suites = () if described.physical else [suite.name for suite in described.suites]
    usable = [suite for suite in suites if with_libero or not suite.startswith("libero")]
    if not (probes := [probe for probe in standard.probes if probe.suite in usable]):
        yield Check("reference", "note", "This simulator has none of the tasks with a reference.")
        return
    details = described.identity.details
    fix = (
        f"Use MuJoCo {standard.mujoco} and LIBERO's own assets. The built-in simulator does: "
        "leave out --sim, or rebuild its image with `docker compose build sim`."
    )
    yield _version(details.get("mujoco", "unknown"), standard.mujoco, fix)
    yield _compared("poses", sim, probes, _pose_difference, fix)
    if (renderer := details.get("renderer", "")) == "none":
        finding = "It does not start, so there are no cameras and no video."
        yield Check("opengl", "problem", finding, _OPENGL_FIX)
        return
    yield Check("opengl", "ok", f"{renderer}.")
    yield _compared("frames", sim, [p for p in probes if p.colours], _colour_difference, fix)


def _version(found: str, standard: str, fix: str) -> Check:
    if found == standard:
        return Check("mujoco", "ok", f"{found}.")
    return Check("mujoco", "problem", f"{found}, but the standard is {standard}.", fix)


def _compared(
    name: str,
    sim: Sim,
    probes: Sequence[Probe],
    difference: Callable[[Sim, Probe], str | None],
    fix: str,
) -> Check:
    try:
        differences = [found for probe in probes if (found := difference(sim, probe))]
    except OrchError as error:
        return Check(name, "problem", str(error), _RERUN)
    if differences:
        return Check(name, "problem", " ".join(differences), fix)
    return Check(name, "ok", f"As in the reference: {', '.join(map(str, probes))}.")


def _pose_difference(sim: Sim, probe: Probe) -> str | None:
    found = settled_positions(sim, probe)
    if missing := probe.positions.keys() - found.keys():
        return f"{probe} has no {min(missing)}."
    metres, name = max((math.dist(found[n], at), n) for n, at in probe.positions.items())
    if metres <= _POSE_TOLERANCE_M:
        return None
    return f"In {probe}, {name} settles {1e3 * metres:.0f} mm from where it should."


def _colour_difference(sim: Sim, probe: Probe) -> str | None:
    found = block_colours(sim, probe)
    worst = max(abs(got - wanted) for got, wanted in zip(found, probe.colours, strict=True))
    if worst <= _COLOUR_TOLERANCE:
        return None
    mean, usual = fmean(found), fmean(probe.colours)
    if abs(mean - usual) <= _COLOUR_TOLERANCE:
        return f"Part of {probe} differs in colour by {worst:.0f} of 255."
    shade = "darker" if mean < usual else "brighter"
    return f"{probe} is {shade} than it should be: mean pixel {mean:.0f}, not {usual:.0f}."
