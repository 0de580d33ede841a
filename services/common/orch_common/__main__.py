"""`python -m orch_common module:Policy` is `orch serve`, where only common is installed."""

import sys

from orch_common.launch import serve_policy

serve_policy(sys.argv[1:], "python -m orch_common")
