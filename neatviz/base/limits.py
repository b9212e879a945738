"""Limits on input, all well above real use. Each is checked before anything large is allocated."""

MAX_TEXT_BYTES = 2_000_000
MAX_RUN_EXPORT_BYTES = 32_000_000
MAX_LINE_CHARACTERS = 100_000  # of a launch line or a shorthand, with its variables filled in
MAX_ELEMENTS = 1_000  # in one
MAX_NESTING = 32
MAX_VALUES = 300_000  # in one document, after YAML aliases are expanded
MAX_STAGES = 5_000
MAX_PORTS = 1_000
MAX_LAYERS = 20_000  # in a compiler's statistics
MAX_STREAMS = 1_024
MAX_FRAMES = 1_000_000
MAX_SIMULATED_STEPS = 10_000_000  # streams x frames x steps
MAX_PICTURE_SIDE = 16_384
MAX_PICTURE_PIXELS = 80_000_000
MAX_TENSOR_BYTES = 2**40  # planning only counts bytes; running has the lower limit below
MAX_RUN_BYTES = 2**31
MAX_FILE_BYTES = 512_000_000
MAX_CLIP_BYTES = 16_000_000_000  # on disk, where it is read piece by piece
MAX_CLIP_FRAMES = 216_000  # an hour at 60 frames a second
MAX_CLIP_PIXELS = 8192 * 4320
MAX_TIME_MS = 1e8
