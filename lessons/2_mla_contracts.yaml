neatviz_lesson: 1
title: Quantising and tessellating
question: >
  The application has {int8.x.writes} of float32 values. The neural accelerator (MLA) computes in 8 or 16 bits,
  on tiles. What bytes does it really receive?
guess: {ask: 'How many bytes, in int8?', number: int8.net.reads, unit: kB}
answer: >
  It depends on the model's contract: {int8.net.reads} in int8, or {bf16.net.reads} in bf16.

  They come in tile order, unless the MLA cuts its own tiles.
explanation: >
  A contract makes two choices, so there are four. Quantising scales each value to a whole number from -128
  to 127. Casting to bf16 rounds it to the upper two of its four bytes.

  Tessellating changes no value, only the order: a tile's rows follow each other, so the MLA reads one unbroken
  run. Within a pixel, the low bytes of all channels come first.

  The planner inserts these conversions, and their opposites afterwards. A frame takes {int8.latency} in int8 and
  {bf16.latency} in bf16; when the MLA tiles, {int8_own.latency} and {bf16_own.latency}.

graph:
  platform: modalix
  stages:
    x:      {op: input, shape: [512, 512, 3], dtype: float32}
    net:    {op: model, inputs: x, gmacs: 4, params_m: 5, output_shapes: [[64, 64, 128]], input_range: [0, 1]}
    result: {op: output, inputs: net}

controls:
  side:
    label: Side of the input, in pixels
    sets: [stages.x.shape.0, stages.x.shape.1]
    values: [224, 320, 416, 512, 640]
    start: 512

variants:
  int8:     {label: "int8, tiled for the MLA"}
  bf16:     {label: "bf16, tiled for the MLA", set: {stages.net.dtype: bf16}}
  int8_own: {label: "int8, the MLA tiles", set: {stages.net.mla_tess: true}}
  bf16_own: {label: "bf16, the MLA tiles", set: {stages.net.mla_tess: true, stages.net.dtype: bf16}}

pictures:
  # One channel, so that a byte or two is a whole pixel.
  - {show: bytes, stage: net, set: {stages.x.shape: [64, 64, 1]}}
  - {show: bars, title: Time}
  - {show: route}

claims:
  - int8.x.writes = 4 * int8.net.reads
  - bf16.net.reads = 2 * int8.net.reads
  - int8_own.net.reads = int8.net.reads
  - bf16_own.net.reads = bf16.net.reads
  - int8.latency < bf16.latency
