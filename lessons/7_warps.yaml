neatviz_lesson: 1
title: Blocks, warps and shared memory
question: >
  One kernel is launched in four ways, with {block} threads a block. What could slow it down?
  And can shared memory speed up a matrix product?
guess:
  ask: Shared tiles make the product
  choices:
    Slower: untiled.kernel.time < tiled.kernel.time
    Up to 2× faster: [untiled.kernel.time >= tiled.kernel.time, untiled.kernel.time <= 2 * tiled.kernel.time]
    Over 2× faster: untiled.kernel.time > 2 * tiled.kernel.time
answer: >
  How warps read, how many fit, and whether their threads agree. The plain launch takes {plain.kernel.time}, at
  {plain.kernel.occupancy} occupancy.

  Tiles cut the product from {untiled.kernel.time} to {tiled.kernel.time}.
explanation: >
  {plain.kernel.blocks} blocks run in {plain.kernel.waves} waves. At a stride of {stride}, a warp of
  {block < 32 ? 16 | 32} threads reads in {plain.kernel.transactions} transactions, where {block < 32 ? 2 | 4} would
  do{stride = 1 ? , so all that it fetches is wanted | }{block < 32 ? . The block is half a warp, so half of the lanes stand idle | }.

  With 168 registers a thread, occupancy is {registers.kernel.occupancy}. Too few warps are left to hide the
  waits for memory, and it takes {registers.kernel.time}.

  A branch that splits each warp in two doubles the arithmetic: {branch.kernel.time}{branch.kernel.time >
  plain.kernel.time ? . | , since here the reading hides it.}

  Shared memory that saves no reads only costs: 16 kB and 8 barriers make it {shared.kernel.time}.

  In a product it saves most of them. With {tile}×{tile} tiles, each value that a block loads is used {tile} times, so
  {tiled.kernel.traffic} of global memory traffic takes the place of {untiled.kernel.traffic}. Occupancy is
  {tiled.kernel.occupancy}{tiled.kernel.occupancy < 0.5 ? , too low to hide the waits, so a smaller tile is faster | }.
  A real GPU's caches, which are not modelled, narrow the gap.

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
    only: &launches [plain, registers, branch, shared]
  stride:
    label: Stride between threads' reads
    sets: stages.kernel.launch.stride
    values: [1, 2, 3, 4, 8, 32]
    only: *launches
  tile:
    label: Side of the product's tiles
    sets: stages.kernel.tile
    values: [4, 8, 16, 32, 64, 80]
    start: 16
    only: tiled

variants:
  plain:     {label: Plain}
  registers: {label: Many registers, set: {stages.kernel.launch.registers: 168}}
  branch:    {label: A branch, set: {stages.kernel.launch.branches: 2}}
  shared:    {label: Shared memory, set: {stages.kernel.launch.shared_bytes: 16000, stages.kernel.launch.barriers: 8}}
  untiled:
    label: Product from global memory
    stages: &product
      a:      {op: input, shape: [1920, 1920], dtype: float32}
      b:      {op: input, shape: [1920, 1920], dtype: float32, seed: 1}
      kernel: {op: matmul, inputs: [a, b], tile: 1, pin: GPU, launch: {shared_opt_in: true}}
      result: {op: output, inputs: kernel}
  tiled: {label: Product in shared tiles, stages: *product}

pictures:
  - {show: bars, title: Time, stage: kernel, of: *launches}
  - {show: tiles, stage: kernel, of: [untiled, tiled]}
  - {show: sweep, title: Tile size, figure: work_time, of: [untiled, tiled]}
  - {show: waves, stage: kernel, of: [plain, registers, shared]}
  - {show: thread, title: Indices, stage: kernel, of: plain}
  - {show: occupancy, stage: kernel, of: [plain, registers, shared, tiled]}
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
  - tiled.kernel.time < untiled.kernel.time
  - untiled.kernel.traffic / tiled.kernel.traffic > 0.9 * tile
  - tiled.kernel.occupancy < untiled.kernel.occupancy when tile >= 64
