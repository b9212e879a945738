neatviz_lesson: 1
title: Image matching in four bars
question: >
  Matching two {side}×{side} images fills a table of N⁴ costs, and then backtracks through it. We fill the table
  on the GPU, in 32×32 blocks. How much faster is that than a multicore CPU?
guess: {ask: How many times as fast is the GPU?, number: cpu.latency / first.latency, unit: times}
answer: >
  {first.latency < cpu.latency ? Hardly at all | It is slower}: {first.latency} against {cpu.latency}. It copies
  {first.copied}, nearly all of it the table.

  Backtracking on the GPU cuts that to {resident.copied}. With the arrays reordered too, it takes {reordered.latency}.
explanation: >
  The table has N⁴ entries and the answer only N². Backtracking is serial work that suits a GPU badly, but it
  is better to run it where the table lies than to move the table: that saves {first.latency - resident.latency}.

  The first layout keeps a pixel's four accumulators side by side, so neighbouring threads read every fourth word,
  and {resident.table.coalescing} of what they fetch is wanted. One array for each accumulator makes that
  {reordered.table.coalescing}, and the whole {cpu.latency / reordered.latency} times as fast as the CPU.

  The method follows two-dimensional continuous dynamic programming (2DCDP); the recurrence is a reconstruction.

graph:
  platform: tesla-t4
  stages:
    image:     {op: input, shape: [64, 64, 3], dtype: uint8}
    reference: {op: input, shape: [64, 64, 3], dtype: uint8}
    table:     {op: cdp_accumulate, inputs: [image, reference], launch: {block: [32, 32], stride: 4}}
    backtrack: {op: cdp_backtrack, inputs: table}
    result:    {op: output, inputs: backtrack}

controls:
  side:
    label: Side of both images, N
    sets: [stages.image.shape.0, stages.image.shape.1, stages.reference.shape.0, stages.reference.shape.1]
    values: [32, 48, 64, 96, 128, 192]
    start: 64

variants:
  cpu:       {label: Multicore CPU, set: {stages.table.pin: CPU, stages.backtrack.pin: CPU}}
  first:     {label: "GPU, table copied back", set: {stages.table.pin: GPU, stages.backtrack.pin: CPU}}
  resident:  {label: Backtrack on the GPU too, set: {stages.table.pin: GPU, stages.backtrack.pin: GPU}}
  reordered:
    label: Arrays reordered too
    set: {stages.table.pin: GPU, stages.backtrack.pin: GPU, stages.table.launch.stride: 1}

pictures:
  - {show: bars, title: Time}
  - {show: sweep, title: Bytes copied, figure: copied, of: [first, resident]}
  - {show: coalescing, stage: table, of: [resident, reordered]}
  - show: result
    of: reordered
    # The reference is a squeezed piece of the image, so that there is something to find.
    set:
      stages.image.shape: [40, 56, 3]
      stages.reference: {op: resize, inputs: image, width: 22, height: 22, mode: crop}

claims:
  - cpu.latency / first.latency < 1.5
  - first.table.writes / first.copied > 0.99
  - resident.copied < first.copied / 100
  - resident.latency < first.latency
  - resident.backtrack.time > cpu.backtrack.time
  - reordered.table.coalescing = 1
  - reordered.latency < resident.latency
  - reordered.latency < cpu.latency
