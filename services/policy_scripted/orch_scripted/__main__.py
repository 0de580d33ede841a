from orch_common.launch import launch
from orch_common.servicers import PolicyServicer
from orch_scripted.policy import Options, ScriptedPolicy

launch(PolicyServicer, lambda options: PolicyServicer(ScriptedPolicy(options)), Options)
