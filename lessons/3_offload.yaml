neatviz_lesson: 1
title: Is it faster on the GPU?
question: >
  Two {side}×{side} arrays lie in the CPU's memory. Is it faster to add them on the GPU? Is it faster to
  multiply them there, as matrices?
guess:
  ask: Which is faster on the GPU?
  choices:
    Adding: [add_gpu.latency < add_cpu.latency, mul_gpu.latency >= mul_cpu.latency]
    Multiplying: [add_gpu.latency >= add_cpu.latency, mul_gpu.latency < mul_cpu.latency]
    Both: [add_gpu.latency < add_cpu.latency, mul_gpu.latency < mul_cpu.latency]
    Neither: [add_gpu.latency >= add_cpu.latency, mul_gpu.latency >= mul_cpu.latency]
answer: >
  Adding loses: {add_gpu.latency} against the CPU's {add_cpu.latency}, because copying takes {add_gpu.copy_time}.

  Multiplying {mul_gpu.latency < mul_cpu.latency ? wins | loses too, at this size}: {mul_gpu.latency} against
  {mul_cpu.latency}.
explanation: >
  Both jobs copy the same {add_gpu.copied}. Vector addition does one operation for each element, and the link is
  slower than the CPU's own memory, so no size makes it pay.

  A product does 2n³ operations on 3n² values, so its work outgrows its copies. On this slider the GPU first
  wins at n = {side where mul_gpu.latency < mul_cpu.latency}.

  On tensor cores, at lower precision, the product itself takes {tensor.work.time} against
  {mul_gpu.work.time}{tensor.work.time < mul_gpu.work.time ? . | , since at this size it waits for memory either way.}
  The copies stay, so the whole offload still takes {tensor.latency}.

  Before any of this, set-up takes {mul_gpu.setup}, once.

graph:
  platform: tesla-t4
  stages:
    a:      {op: input, shape: [2048, 2048], dtype: float32}
    b:      {op: input, shape: [2048, 2048], dtype: float32, seed: 1}
    work:   {op: vector_add, inputs: [a, b]}
    result: {op: output, inputs: work}

controls:
  side:
    label: Side of each array, n
    sets: [stages.a.shape.0, stages.a.shape.1, stages.b.shape.0, stages.b.shape.1]
    values: [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]
    start: 1024
  memory:
    label: Host memory
    sets: platform.host_memory
    values: [pinned, pageable]

variants:
  add_cpu: {label: Add on the CPU, set: {stages.work.pin: CPU, stages.work.label: add}}
  add_gpu: {label: Add on the GPU, set: {stages.work.pin: GPU, stages.work.label: add}}
  mul_cpu: {label: Multiply on the CPU, set: {stages.work: {op: matmul, inputs: [a, b], label: multiply, pin: CPU}}}
  mul_gpu: {label: Multiply on the GPU, set: {stages.work: {op: matmul, inputs: [a, b], label: multiply, pin: GPU}}}
  tensor:
    label: Multiply on tensor cores
    set: {stages.work: {op: matmul, inputs: [a, b], label: multiply, pin: GPU, precision: float16}}

pictures:
  - {show: bars, title: Time}
  - {show: offload, title: Six steps, of: [add_gpu, mul_gpu, tensor]}
  - {show: code, of: [add_gpu, mul_gpu]}
  - {show: sweep, title: Crossover, of: [add_cpu, add_gpu, mul_cpu, mul_gpu]}
  - {show: roofline, stage: work, of: [add_gpu, mul_gpu, tensor]}
  - {show: result, of: [add_gpu, mul_gpu], set: {stages.a.shape: [24, 24], stages.b.shape: [24, 24]}}
  - {show: setting, of: add_gpu, set: {stages.work.label: add or multiply}, before_answer: true}

claims:
  - add_gpu.latency > add_cpu.latency
  - add_gpu.copy_time > add_cpu.latency
  - add_gpu.copied = mul_gpu.copied
  - mul_gpu.latency > mul_cpu.latency when side <= 128
  - mul_gpu.latency < mul_cpu.latency when side >= 1024
  - tensor.work.time <= mul_gpu.work.time
  - tensor.copy_time = mul_gpu.copy_time
  - mul_gpu.latency / tensor.latency < 4
