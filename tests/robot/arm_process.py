"""A two-joint MuJoCo arm on the wall clock. It runs in the sim's environment, as its own process.

Usage: arm_process.py SOCKET LOG. The log gets a JSON line for every command that arrives.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Listener
from pathlib import Path

os.environ["MUJOCO_GL"] = "disable"

import mujoco

MODEL = """
<mujoco>
  <option timestep="0.002" gravity="0 0 0" integrator="implicitfast"/>
  <worldbody>
    <body>
      <joint name="shoulder" axis="0 0 1"/>
      <geom type="capsule" fromto="0 0 0 .2 0 0" size=".01"/>
      <body pos=".2 0 0">
        <joint name="elbow" axis="0 0 1"/>
        <geom type="capsule" fromto="0 0 0 .2 0 0" size=".01"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="shoulder" kp="100" kv="1.5"/>
    <position joint="elbow" kp="100" kv="1.5"/>
  </actuator>
</mujoco>
"""


def serve(connection, model, data, log):
    began = time.monotonic() - data.time
    while True:
        asked = connection.poll(model.opt.timestep)
        while data.time < time.monotonic() - began:
            mujoco.mj_step(model, data)
        if asked:
            kind, target = connection.recv()
            if kind != "read":
                data.ctrl = data.qpos if kind == "hold" else target
                entry = {"at": time.monotonic(), "kind": kind, "target": data.ctrl.tolist()}
                print(json.dumps(entry), file=log, flush=True)
            connection.send(data.qpos.tolist())


def main(socket, log_path):
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    model = mujoco.MjModel.from_xml_string(MODEL)
    with Path(log_path).open("w") as log, Listener(socket) as listener, suppress(EOFError, OSError):
        serve(listener.accept(), model, mujoco.MjData(model), log)


if __name__ == "__main__":
    main(*sys.argv[1:])
