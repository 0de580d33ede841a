from orch_asr.memory import keep_freed_memory
from orch_asr.recogniser import Options, WhisperRecogniser, download
from orch_common.launch import launch
from orch_common.speech import AsrServicer

keep_freed_memory()
launch(AsrServicer, lambda options: AsrServicer(WhisperRecogniser(options)), Options, download)
