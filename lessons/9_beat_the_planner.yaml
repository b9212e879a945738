neatviz_lesson: 1
title: Beat the planner
question: >
  Choose a processor for each stage. Your plan takes {yours.latency}, which is {yours.latency - best.latency}
  over the proved optimum. {yours.latency = best.latency ? You have matched it. | Can you close the gap?}
guess:
  ask: Is it best to put each stage where it alone is fastest?
  choices:
    "Yes": greedy.latency = best.latency
    "No": greedy.latency > best.latency
answer: >
  Nothing beats {best.latency}, with {best.copies} copies.

  Putting each stage where it alone is fastest takes {greedy.latency}: {greedy.latency / best.latency} times as long.
explanation: >
  Every stage here is faster on the GPU, once its data is there. Choosing stage by stage ignores the copies, which
  are then under way for {greedy.copy_time} of the frame, and leaves the CPU idle.

  The optimum runs the product on the {best.product.processor} and the sum on the {best.sum.processor}, at the
  same time. Its processors compute for longer, {best.work_time} added together against {greedy.work_time}, but it
  copies for only {best.copy_time}.

  A solver proved that no placement or order is faster, under this cost model. The textbook heuristic HEFT
  finds {heft.latency}.

graph:
  platform: tesla-t4
  strategy: latency
  stages:
    photo:    {op: input, shape: [512, 512, 1], dtype: uint8}
    describe: {op: dense_descriptors, inputs: photo}
    pca:      {op: pca, inputs: describe, components: 16}
    a:        {op: input, shape: [1280, 1280], dtype: float32}
    product:  {op: matmul, inputs: [a, a]}
    bias:     {op: input, shape: [1280, 1280], dtype: float32, seed: 1}
    shift:    {op: vector_add, inputs: [product, bias]}
    x:        {op: input, shape: [4000000], dtype: float32, seed: 2}
    y:        {op: input, shape: [4000000], dtype: float32, seed: 3}
    sum:      {op: vector_add, inputs: [x, y]}
    result:   {op: output, inputs: [pca, shift, sum]}

controls:
  link:
    label: Speed of the link, in GB/s
    sets: [platform.links.0.gb_per_s, platform.links.1.gb_per_s]
    values: [3, 6, 12, 24]
    start: 12

variants:
  yours:  {label: Your plan, pins: students}
  greedy: {label: Each stage where it is fastest, pins: fastest}
  heft:   {label: The HEFT heuristic, set: {strategy: heft}}
  best:   {label: The proved optimum}

pictures:
  - {show: bars, title: Time}
  - {show: waterfall, of: [best, greedy, heft]}
  - {show: waterfall, title: Your plan, of: yours, before_answer: true}
  - {show: setting, of: yours, before_answer: true}

claims:
  - best.bound = best.latency
  - yours.latency >= best.latency
  - heft.latency >= best.latency
  - greedy.latency > 1.2 * best.latency
  - greedy.work_time < best.work_time
  - best.copy_time < greedy.copy_time
  - greedy.describe.processor = 'GPU'
  - greedy.product.processor = 'GPU'
  - greedy.sum.processor = 'GPU'
  - greedy.shift.processor = 'GPU'
  - greedy.pca.processor = 'GPU'
  - best.product.processor != best.sum.processor
