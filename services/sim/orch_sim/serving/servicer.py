"""The Sim service. It passes answers on as the workers serialised them."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator

from orch_common.assets import libero_assets
from orch_common.errors import BadInputError
from orch_common.servicers import Servicer, SimServicer
from orch_common.v1 import common_pb2, sim_pb2
from orch_sim.options import Options
from orch_sim.serving import link
from orch_sim.serving.capacity import default_workers
from orch_sim.serving.pool import EPISODES_PER_WORKER, Pool, TaskKey

# Where a LIBERO suite has several scenes, each task's name begins with its own.
_SCENE = re.compile(r"[A-Z_]+_SCENE\d+")


class PoolServicer(Servicer):
    service = SimServicer.service

    def __init__(self, options: Options) -> None:
        workers = options.workers or default_workers()
        self.pool = Pool(options, workers)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            self._description = self.pool.description()
            on_error.pop_all()
        self._description.workers = workers
        self._description.max_episodes = workers * EPISODES_PER_WORKER
        suites = {suite.name for suite in self._description.suites}
        self._scenes = {
            (suite.name, task_id): found[0] if (found := _SCENE.match(task.name)) else suite.name
            for suite in self._description.suites
            for task_id, task in enumerate(suite.tasks)
        }
        self._assets_needed = suites - {"robosuite"} if options.serves_libero else set()

    def describe(self, request: common_pb2.DescribeRequest) -> sim_pb2.SimDescription:
        return self._description

    def episode(self, requests: Iterator[sim_pb2.EpisodeRequest]) -> Iterator[bytes]:
        first = next(requests, None)
        if first is None:
            return
        if not first.HasField("reset"):
            raise BadInputError("An episode must begin with a reset.")
        with self._stream(first.reset) as ask:
            for request in itertools.chain([first], requests):
                answer = ask(link.EPISODE + request.SerializeToString())
                if request.HasField("finish"):
                    break
                yield answer
            else:
                return
        # The worker is free by now, so the client's next episode can go to it.
        yield answer

    def render(self, request: sim_pb2.RenderRequest) -> Iterator[bytes]:
        with self._stream(request.reset) as ask:
            for index in range(len(request.states)):
                yield ask(link.NEXT_FRAME if index else link.RENDER + request.SerializeToString())

    def close(self) -> None:
        self.pool.close()

    @contextlib.contextmanager
    def _stream(self, reset: sim_pb2.Reset) -> Iterator[Callable[[bytes], bytes]]:
        if reset.suite in self._assets_needed:
            # Not left to the worker, which would seem to hang during a long download.
            libero_assets()
            self._assets_needed = set()
        scene = self._scenes.get((reset.suite, reset.task_id)) if reset.cameras else None
        task = TaskKey(reset.suite, reset.task_id, scene)
        with self.pool.worker_for(task) as worker, worker.stream() as ask:
            yield ask
