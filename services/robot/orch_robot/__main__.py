import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from orch_common.launch import launch
from orch_common.settings import read_settings_file
from orch_robot.config import RobotConfig
from orch_robot.console import Console
from orch_robot.driver import open_driver
from orch_robot.servicer import RobotServicer


@dataclass(frozen=True)
class Options:
    config: Path
    recordings: Path = Path("recordings")


def build(options: Options) -> RobotServicer:
    config = RobotConfig.of(read_settings_file(options.config))
    console = Console(sys.stdin, sys.stdout)
    options.recordings.mkdir(parents=True, exist_ok=True)
    driver = open_driver(config, options.config.parent, partial(console.ask, abandoned=Event()))
    return RobotServicer(config, driver, console, options.recordings)


launch(RobotServicer, build, Options)
