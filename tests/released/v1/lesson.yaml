neatviz_lesson: 1
title: Adding on a GPU
question: Is adding {size} values faster on the GPU?
answer: >
  {gpu.latency < cpu.latency ? Yes | No}: {gpu.latency} against {cpu.latency}.

  It copies {gpu.copied} in {gpu.copies} copies, and sum runs on {gpu.sum.processor}.
  Yours runs on {yours.sum.processor}.
explanation: >
  The ratio is {cpu.latency / gpu.latency}, and copies pass a megabyte at {size where gpu.copied > 1000000}.

  {gpu.throughput} {gpu.copy_time} {gpu.work_time} {gpu.setup} {gpu.energy} {gpu.bound} {greedy.latency}

  {gpu.sum.time} {gpu.sum.policy} {gpu.sum.reads} {gpu.sum.writes} {gpu.sum.blocks} {gpu.sum.waves}
  {gpu.sum.occupancy} {gpu.sum.coalescing} {gpu.sum.transactions}
graph:
  platform: tesla-t4
  stages:
    a:   {op: input, shape: [1000]}
    sum: {op: vector_add, inputs: [a, a]}
    out: {op: output, inputs: sum}
controls:
  size: {label: Values, sets: stages.a.shape.0, values: [1000, 100000, 1000000], start: 1000}
  memory: {label: Host memory, sets: [platform.host_memory], values: [pinned, pageable], only: [gpu]}
variants:
  cpu: {label: On the CPU, platform: cpu}
  gpu: {label: On the GPU, set: {stages.sum.pin: GPU}}
  yours: {label: Yours, pins: students}
  greedy: {label: Each where it is fastest, pins: fastest}
pictures:
  - {show: route, of: gpu, title: The route, before_answer: true}
  - bars
  - {show: sweep, figure: copied}
  - {show: offload, of: gpu}
  - {show: coalescing, of: gpu, stage: sum, set: {stages.sum.launch.stride: 2}}
claims:
  - gpu.copied = 8 * size
  - gpu.copied > 1000000 when size >= 1000000
