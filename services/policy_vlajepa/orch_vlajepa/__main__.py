from orch_common.launch import launch
from orch_common.servicers import PolicyServicer, Servicer
from orch_vlajepa.options import Options


def build(options: Options) -> Servicer:
    # LeRobot takes many seconds to import; by now the server is up and reports that it is loading.
    from orch_vlajepa.policy import LeRobotPolicy

    return PolicyServicer(LeRobotPolicy(options))


def download(options: Options) -> None:
    """Only loading a policy tells which backbones and tokenizers it needs."""
    build(options).close()


launch(PolicyServicer, build, Options, download)
