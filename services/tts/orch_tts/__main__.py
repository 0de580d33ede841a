from orch_common.launch import launch
from orch_common.speech import TtsServicer
from orch_tts.speaker import Options, PiperSpeaker, download

launch(TtsServicer, lambda options: TtsServicer(PiperSpeaker(options)), Options, download)
