"""The tasks that a process has loaded: those in use, and those used last."""

import contextlib
import gc
from collections.abc import Iterator
from dataclasses import dataclass

from orch_sim.drawing.library import Library
from orch_sim.drawing.stage import Stage
from orch_sim.memory import return_free_memory
from orch_sim.suites import Loader
from orch_sim.worlds.world import World

_IDLE_WORLDS = 2


@dataclass
class LoadedTask:
    world: World
    stage: Stage | None = None
    users: int = 0


class LoadedTasks:
    def __init__(self) -> None:
        self._tasks: dict[Loader, LoadedTask] = {}  # the least recently used first
        self._library: Library | None = None

    @contextlib.contextmanager
    def use(self, task: Loader) -> Iterator[LoadedTask]:
        loaded = self._tasks.pop(task, None) or self._load(task)
        self._tasks[task] = loaded
        loaded.users += 1
        try:
            yield loaded
        finally:
            loaded.users -= 1

    def stage(self, loaded: LoadedTask) -> Stage:
        """Textures are most of a worker's memory, so only those of tasks in use are kept."""
        if loaded.stage is None:
            self._library = self._library or Library()
            for idle in self._idle():
                self._close_stage(idle)
            in_use = [each.world.left_out for each in self._tasks.values() if each.users]
            self._library.keep_only({asset for each in in_use for asset in each.assets()})
            return_free_memory()  # or the last scene's textures count towards this one's peak
            loaded.stage = Stage(loaded.world, self._library)
            return_free_memory()
        return loaded.stage

    def close(self) -> None:
        for task in self._tasks:
            self._close_stage(task)
        self._tasks.clear()
        if self._library is not None:
            self._library.keep_only(())

    def _load(self, task: Loader) -> LoadedTask:
        for idle in self._idle()[:-_IDLE_WORLDS]:
            self._close_stage(idle)
            del self._tasks[idle]
            gc.collect()  # an environment is full of cycles
        return LoadedTask(task())

    def _idle(self) -> list[Loader]:
        return [task for task, loaded in self._tasks.items() if not loaded.users]

    def _close_stage(self, task: Loader) -> None:
        loaded = self._tasks[task]
        if loaded.stage is not None:
            loaded.stage.close()
            loaded.stage = None
