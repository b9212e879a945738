neatviz_lesson: 1
title: Blocks, warps and coalescing
question: >
  One kernel is launched in four ways, with {block} threads a block. All four do the same arithmetic.
  What could make one slower than another?
answer: >
  How its warps read memory, how many fit on a compute unit, and whether their threads agree.

  The plain launch takes {plain.kernel.time}, with {plain.kernel.occupancy} occupancy and
  {plain.kernel.coalescing} coalescing.
explanation: >
  {plain.kernel.blocks} blocks run in {plain.kernel.waves} waves. At a stride of {stride}, a warp of
  {block < 32 ? 16 | 32} threads reads in {plain.kernel.transactions} transactions, where {block < 32 ? 2 | 4} would
  do{stride = 1 ? , so all that it fetches is wanted | }{block < 32 ? . The block is half a warp, so half of the lanes stand idle | }.

  With 168 registers a thread, occupancy is {registers.kernel.occupancy}. Too few warps are left to hide the
  waits for memory, and it takes {registers.kernel.time}.

  A branch that splits each warp in two doubles the arithmetic: {branch.kernel.time}{branch.kernel.time >
  plain.kernel.time ? . | , since here the reading hides it.}

  Sharing 16 kB and meeting at 8 barriers gives {shared.kernel.occupancy} occupancy and {shared.kernel.time}.
  That is the price; the reads that sharing can save are not modelled.

graph:
  platform: tesla-t4
  stages:
    photo:  {op: input, shape: [1024, 1024, 1], dtype: uint8}
    kernel: {op: dense_descriptors, inputs: photo, bin_size: 4, step: 2, pin: GPU}
    shrink: {op: pca, inputs: kernel, components: 1, pin: GPU}
    result: {op: output, inputs: shrink}

controls:
  block:
    label: Threads in a block
    sets: stages.kernel.launch.block
    values: [16, 32, 64, 96, 128, 192, 256, 320, 512, 768, 1024]
    start: 256
  stride:
    label: Stride between threads' reads
    sets: stages.kernel.launch.stride
    values: [1, 2, 3, 4, 8, 32]

variants:
  plain:     {label: Plain}
  registers: {label: Many registers, set: {stages.kernel.launch.registers: 168}}
  branch:    {label: A branch, set: {stages.kernel.launch.branches: 2}}
  shared:    {label: Shared memory, set: {stages.kernel.launch.shared_bytes: 16000, stages.kernel.launch.barriers: 8}}

pictures:
  - {show: bars, title: Time, stage: kernel}
  - {show: waves, stage: kernel, of: [plain, registers, shared]}
  - {show: thread, title: Indices, stage: kernel, of: plain}
  - {show: occupancy, stage: kernel, of: [plain, registers, shared]}
  - {show: turns, stage: kernel, of: [plain, registers, shared]}
  - {show: coalescing, stage: kernel, of: plain}
  - {show: branch, stage: kernel, of: branch}
  - {show: barrier, stage: kernel, of: shared}
  - {show: ladder, stage: kernel, of: shared}

claims:
  - plain.kernel.transactions * plain.kernel.coalescing = 4 when block >= 32
  - plain.kernel.transactions * plain.kernel.coalescing = 2 when block < 32
  - plain.kernel.coalescing = 1 / stride when stride <= 8
  - plain.kernel.coalescing = 1 / 8 when stride >= 8
  - registers.kernel.occupancy < 0.5 when block <= 320   # larger blocks cannot start
  - registers.kernel.time > plain.kernel.time when block <= 320
  - branch.kernel.time > 1.5 * plain.kernel.time when stride = 1
  - branch.kernel.time = plain.kernel.time when stride >= 8
  - shared.kernel.time > plain.kernel.time
