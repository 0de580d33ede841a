"""Servers for the bridges to talk to. Runs in tests/envs/bridges, and prints its ports as JSON.

The vla-eval servers are that package's own. openpi publishes only its client as a package, so that
server is ours, but encodes with the client's library. Each saves what it was last sent.
"""

import json
import os
import sys
import threading
from functools import partial
from pathlib import Path

import anyio
import numpy as np
from openpi_client import image_tools, msgpack_numpy
from vla_eval import specs
from vla_eval.benchmarks.libero.benchmark import _quat_to_axisangle_robosuite
from vla_eval.model_servers.predict import PredictModelServer
from vla_eval.model_servers.serve import serve_async
from vla_eval.rotation import quat_to_axisangle
from websockets.asyncio.server import serve

SEEN = Path(sys.argv[1])
QUATERNION = np.array([0.9, 0.1, -0.3, -0.3])  # Its negative w gives an angle past pi.


def chunk_from(image, steps):
    """Numbered actions that depend on the frame."""
    actions = np.zeros((steps, 7), np.float32)
    actions[:, 0], actions[:, 1] = np.arange(steps) / 16, image.mean() / 512
    actions[:, 6] = np.resize([-0.25, 0.0], steps)
    return actions


class Model(PredictModelServer):
    def __init__(self, params, gripper=specs.GRIPPER_CLOSE_POS):
        super().__init__(chunk_size=4)
        self.params, self.gripper = params, gripper

    def get_observation_params(self):
        return self.params

    def get_action_spec(self):
        arm = {"position": specs.POSITION_DELTA, "rotation": specs.ROTATION_AA}
        return arm | {"gripper": self.gripper}

    def get_observation_spec(self):
        return {"image": specs.IMAGE_RGB}

    async def on_episode_start(self, config, ctx):
        if config["task"]["name"] == "fail to start":
            raise KeyError("no such task")
        if config["task"]["name"] == "become another":
            self.params = {"env_seed": 1}
        await super().on_episode_start(config, ctx)

    def predict(self, obs, ctx):
        if obs["task_description"] == "raise":
            raise ValueError("the model broke")
        states = {"states": obs["states"]} if "states" in obs else {}
        np.savez(SEEN / "vla_eval", **obs["images"], **states, task=obs["task_description"])
        actions = chunk_from(next(iter(obs["images"].values())), 4)
        return {"actions": actions * np.nan if obs["task_description"] == "nan" else actions}


async def openpi(socket):
    await socket.send(msgpack_numpy.packb({"horizon": np.int64(10)}))
    async for frame in socket:
        request = msgpack_numpy.unpackb(frame)
        if request["prompt"] == "raise":
            await socket.send("Traceback (most recent call last):\nValueError: the model broke")
            return await socket.close(1011)
        if request["prompt"] == "hang up":
            return None
        key = socket.request.headers.get("Authorization", "")
        np.savez(SEEN / "openpi", key=key, **{k.split("/")[-1]: v for k, v in request.items()})
        actions = chunk_from(request["observation/image"], 10)
        actions = actions[:, :6] if request["prompt"] == "narrow" else actions
        timing = {"infer_ms": np.float32(1)}
        await socket.send(msgpack_numpy.packb({"actions": actions, "policy_timing": timing}))
    return None


def save_references():
    """What each project's own client would send for one rendered frame and one hand pose."""
    rendered = np.random.default_rng(0).integers(0, 256, (2, 256, 256, 3), np.uint8)
    np.savez(
        SEEN / "references",
        rendered=rendered,
        openpi_frames=image_tools.resize_with_pad(rendered[:, ::-1, ::-1], 224, 224),
        robosuite_rotation=_quat_to_axisangle_robosuite(QUATERNION),
        shortest_rotation=quat_to_axisangle(QUATERNION),
    )


async def main():
    everything = {"send_wrist_image": True, "send_state": True}
    models = {
        "plain": Model({}),
        "changing": Model({}),
        "everything": Model(everything),
        "no_antipodal": Model(everything | {"quat_no_antipodal": True}),
        "absolute": Model({"absolute_action": True}),
        "other_gripper": Model({}, specs.GRIPPER_CLOSE_NEG),
    }
    async with anyio.create_task_group() as group, serve(openpi, "127.0.0.1", 0) as server:
        ports = {"openpi": server.sockets[0].getsockname()[1]}
        for name, model in models.items():
            ports[name] = await group.start(partial(serve_async, model, "127.0.0.1", 0))
        print(json.dumps(ports), flush=True)
        await anyio.sleep_forever()


threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
save_references()
anyio.run(main)
