from orch_common.launch import launch
from orch_common.servicers import PolicyServicer, Servicer
from orch_openvla.catalogue import Catalogue
from orch_openvla.options import Options


def build(options: Options) -> Servicer:
    # torch takes seconds to import; by now the server is up and reports that it is loading.
    from orch_openvla.policy import OpenVLAPolicy

    return PolicyServicer(OpenVLAPolicy(options))


def download(options: Options) -> None:
    Catalogue(options).download()


launch(PolicyServicer, build, Options, download)
