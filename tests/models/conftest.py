import sys

from tests.support import ROOT

# OpenVLA's frame and action arithmetic needs no torch, so it is tested without that environment.
sys.path.append(str(ROOT / "services/policy_openvla"))
