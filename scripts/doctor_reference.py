"""Rewrite the values that `orch doctor` compares with, from the built-in simulator."""

from orch.doctor import probes
from orch.launch.servers import Servers
from orch.plan.targets import Target
from orch.progress import Progress

# Suite, task, and whether it is drawn. robosuite needs no assets. MuJoCo 3.3.3 darkens the floor of
# libero_object, and from 3.4 the bowl of this libero_spatial task no longer settles on the ramekin.
TASKS = [("robosuite", 1, True), ("libero_object", 0, True), ("libero_spatial", 5, False)]

with Servers(Progress()) as servers:
    sim = servers.sim(Target("service", "sim"), workers=1)
    servers.wait()
    measured = probes.Reference(mujoco=sim.describe().identity.details["mujoco"], probes=[])
    for suite, task_id, drawn in TASKS:
        probe = probes.Probe(suite=suite, task_id=task_id)
        probe.positions = probes.settled_positions(sim, probe)
        probe.colours = probes.block_colours(sim, probe) if drawn else []
        measured.probes.append(probe)
probes.REFERENCE_FILE.write_text(measured.model_dump_json() + "\n")
