neatviz_lesson: 1
title: Overlap copying and computing
question: >
  A stream of matrix products goes to the GPU, and each takes {serial.latency}. With a second set of buffers,
  the next one is copied in while this one is computed. How much sooner is each product ready?
guess: {ask: How much sooner?, number: serial.latency - overlap.latency}
answer: >
  No sooner: one product alone still takes {overlap.latency}.

  Throughput rises, from {serial.throughput} to {overlap.throughput}.
explanation: >
  Each product must still be copied in, computed and copied back, in that order, so its latency stays the same.

  In turn, the rate is one over the sum of the three. Overlapped, the copy engines and the GPU work on different
  frames, and only the busiest sets the pace: here that is
  {overlap.product.time > overlap.a:to_DEVICE.time + overlap.b:to_DEVICE.time ? the computing | the copying in}.

  The gain is {overlap.throughput / serial.throughput} times. With three stages it can never pass 3, and it is
  greatest where they take equally long. Throughput is not one over latency.

graph:
  # The few microseconds of waiting are left out, so that the frames line up.
  platform:
    extends: tesla-t4
    processors: {GPU: {dispatch_ms: 0}}
    links: {0: {latency_ms: 0}, 1: {latency_ms: 0}}
  run: {frames: 4}
  stages:
    a:       {op: input, shape: [2048, 2048], dtype: float32}
    b:       {op: input, shape: [2048, 2048], dtype: float32, seed: 1}
    product: {op: matmul, inputs: [a, b], pin: GPU}
    result:  {op: output, inputs: product}

controls:
  side:
    label: Side of each matrix
    sets: [stages.a.shape.0, stages.a.shape.1, stages.b.shape.0, stages.b.shape.1]
    values: [512, 1024, 1536, 2048, 2560, 3072, 4096, 6144, 8192]
    start: 2560

variants:
  serial:
    label: In turn
    set: {platform.links.0.by: GPU, platform.links.1.by: GPU}   # a copy holds up the GPU
  overlap: {label: Overlapped}

pictures:
  - {show: pipeline, title: Four frames}
  - {show: bars, title: Throughput, figure: throughput}
  - {show: bars, title: Latency}
  - {show: sweep, title: By size, figure: throughput}

claims:
  - overlap.latency = serial.latency
  - overlap.throughput > 1.3 * serial.throughput
  - overlap.throughput < 3 * serial.throughput
  - serial.throughput * serial.latency = 1000
