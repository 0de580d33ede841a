"""The MuJoCo arm as a subclass of LeRobot's Robot."""

from dataclasses import dataclass

from lerobot.robots import Robot, RobotConfig

from tests.robot.arm_driver import NAMES, SIZE, ArmDriver

KEYS = [f"{name}.pos" for name in NAMES]


@dataclass(kw_only=True)
class MujocoArmConfig(RobotConfig):
    socket: str


class MujocoArm(Robot):
    config_class = MujocoArmConfig
    name = "mujoco_arm"
    supports_command_hold = True
    is_calibrated = True
    is_connected = False
    action_features = dict.fromkeys(KEYS, float)
    observation_features = action_features | {"front": SIZE}

    def __init__(self, config):
        super().__init__(config)
        self.config = config

    def connect(self, calibrate=True):
        self.arm = ArmDriver(self.config.socket)
        self.is_connected = True

    def get_observation(self):
        reading = self.arm.read()
        return dict(zip(KEYS, reading.position, strict=True)) | reading.images

    def send_action(self, action):
        self.arm.ask("send", [action[key] for key in KEYS])
        return action

    def hold(self):
        self.arm.stop()

    def disconnect(self):
        self.is_connected = False

    def calibrate(self):
        pass

    def configure(self):
        pass
