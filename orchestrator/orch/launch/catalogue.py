"""Where the built-in services are, and what is known of them without starting them."""

from pathlib import Path

from google.protobuf import json_format

from orch.plan.targets import SERVICES, Service
from orch_common.v1 import sim_pb2


def service_folder(service: Service) -> Path:
    """Inside the package when it came as a wheel, otherwise in the checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "_services"
    return (packaged if packaged.is_dir() else package.parents[1] / "services") / service.folder


def built_in_suites() -> list[sim_pb2.Suite]:
    sim = SERVICES["sim"]
    listing = (service_folder(sim) / sim.package / "suites.json").read_text()
    return list(json_format.Parse(listing, sim_pb2.SimDescription()).suites)
