"""How many workers this machine can run, within the limits of its container or batch job."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

WORKER_BYTES = 1000 << 20  # of one that draws the largest scene


def default_workers(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    by_cpu = min([cores or 1, *map(math.ceil, _cpu_quotas(root))])
    return max(1, min(by_cpu, min(_memory_limits(root)) // WORKER_BYTES))


def _cpu_quotas(root: Path) -> Iterator[float]:
    """In cores. Version 2 of control groups has one file for it, and version 1 has two."""
    for group in _groups(root, "cpu"):
        numbers = _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]
        if len(numbers) == 2:
            yield numbers[0] / numbers[1]


def _memory_limits(root: Path) -> Iterator[int]:
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for line in _text(root / "proc/meminfo").splitlines():
        if line.startswith("MemAvailable:"):
            yield int(line.split()[1]) << 10
    for group in _groups(root, "memory"):
        yield from _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of all above it, whose limits bind it too."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            own = Path(path.lstrip("/"))
            yield from (mount / each for each in (own, *own.parents))


def _numbers(file: Path) -> list[int]:
    """No limit is written "max" or "-1", and neither counts."""
    return [int(word) for word in _text(file).split() if word.isdigit()]


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
