"""Episodes, and what LeRobot's own calls make of them."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.envs.utils import preprocess_observation
from lerobot.policies import get_policy_class, make_pre_post_processors
from lerobot.processor import LiberoProcessorStep

from orch_common.records import Observation
from orch_common.v1.policy_pb2 import Start
from orch_common.values import Image
from orch_vlajepa.options import Options
from orch_vlajepa.policy import LeRobotPolicy


@dataclass
class Case:
    task: str
    seed: int

    def __post_init__(self):
        random = np.random.default_rng(self.seed)
        # As the renderer gives them, upside down.
        self.rendered = random.integers(0, 256, (2, 4, 4, 3), np.uint8).repeat(32, 1).repeat(32, 2)
        self.state = random.normal(size=8)

    @property
    def observation(self):
        agentview, wrist = (Image.of(frame[::-1]) for frame in self.rendered)
        return Observation(self.state, {"agentview": agentview, "wrist": wrist})

    def through(self, policy, chunks=1, seed=None):
        with closing(policy.start(Start(instruction=self.task, seed=seed or self.seed))) as episode:
            return np.array([episode.act(self.observation).actions for _ in range(chunks)])


CASES = [Case("Turn on the stove", 1), Case("", 2), Case("put {it} in the top drawer", 2**62)]


def serve(checkpoint, **options):
    return LeRobotPolicy(Options(checkpoint=str(checkpoint), device="cpu", **options))


class Direct:
    """Loads as LeRobot's documentation does, world model included, and acts step by step."""

    def __init__(self, folder):
        self.config = PreTrainedConfig.from_pretrained(folder)
        self.policy = get_policy_class(self.config.type).from_pretrained(folder)
        self.before, self.after = make_pre_post_processors(self.config, folder)

    def chunk(self, case, number=0, noise_width=None):
        pixels = {"image": case.rendered[0], "image2": case.rendered[1]}
        seen = preprocess_observation({"pixels": pixels, "agent_pos": case.state})
        batch = self.before(LiberoProcessorStep().observation(seen) | {"task": [case.task]})
        given = {}
        if noise_width:
            random = np.random.default_rng((case.seed, number))
            shape = (1, self.config.chunk_size, noise_width)
            given["noise"] = torch.from_numpy(random.standard_normal(shape, np.float32))
        self.policy.reset()
        steps = range(self.config.n_action_steps)
        return torch.cat(
            [self.after(self.policy.select_action(batch, **given)) for _ in steps]
        ).numpy()
