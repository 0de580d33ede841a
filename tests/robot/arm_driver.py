"""The MuJoCo arm behind our own driver interface."""

from multiprocessing.connection import Client

import numpy as np

from orch_robot.driver import Driver, Reading

NAMES = ("shoulder", "elbow")
SIZE = (240, 320, 3)


class ArmDriver(Driver):
    names = NAMES

    def __init__(self, socket):
        self.connection = Client(socket)

    def ask(self, kind, target=None):
        self.connection.send((kind, target))
        return np.array(self.connection.recv())

    def read(self):
        position = self.ask("read")
        brightness = np.clip(128 + 100 * position[0], 0, 255)
        return Reading(position, {"front": np.full(SIZE, brightness, np.uint8)})

    def send(self, target):
        self.ask("send", target.tolist())

    def stop(self):
        self.ask("hold")
