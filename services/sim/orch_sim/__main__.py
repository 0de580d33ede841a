from orch_common.assets import libero_assets
from orch_common.launch import launch
from orch_sim.options import Options
from orch_sim.serving.servicer import PoolServicer


def download(options: Options) -> None:
    if options.serves_libero:
        libero_assets()


launch(PoolServicer, PoolServicer, Options, download)
