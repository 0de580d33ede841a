"""The stated limits of the protocol. Anything past one is refused before it is processed."""

MAX_MESSAGE_BYTES = 64 << 20
MAX_IMAGE_SIDE = 4096  # pixels; so one image decompresses to at most 48 MiB
MAX_NAMED_VALUES = 16
MAX_TENSOR_DIMENSIONS = 8
MAX_CHUNK_ACTIONS = 1024
MAX_STREAMS = 1024
