# Rates in `runs` are billions of operations a second. The GPU's rates and watts are for one compute unit.
name: tesla-c870
about: NVIDIA Tesla C870 (2007), the first Tesla card, behind PCIe 1.

processors:
  CPU:
    about: A four-core CPU of 2007, all cores working on one step.
    memories: [HOST]
    weights_in: HOST
    gb_per_s: 5
    overlaps: true
    overhead_ms: 0.002
    watts: 95
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 0.75
      decode: 0.15
      encode: 0.0375
      picture: 6
      quantize: 1.5
      dequantize: 1.5
      tessellate: 1.5
      detessellate: 1.5
      network: 22.8
      boxes: 0.6
      glue: 0.45
      audio: 1.5
      compute: 10
      matmul: 38
      half_matmul: 38
  GPU:
    about: 128 lanes in 16 multiprocessors, which pair up as 8 clusters.
    memories: [DEVICE]
    weights_in: DEVICE
    gb_per_s: 76.8
    overlaps: true
    overhead_ms: 0.003
    dispatch_ms: 0.006
    setup_ms: 300
    step_setup_ms: 100
    watts: 10.7
    runs:
      view: free
      task: free
      picture: 5.4
      quantize: 2.7
      dequantize: 2.7
      tessellate: 2.7
      detessellate: 2.7
      boxes: 0.432
      network: 8.64
      compute: 10.8
      matmul: 21.6
      half_matmul: 21.6
    gpu:
      compute_units: 16
      warp_size: 32
      threads_per_block: 512
      threads_per_unit: 768
      blocks_per_unit: 8
      registers_per_unit: 8192
      registers_per_thread: 124
      register_allocation: block
      register_unit: 256
      shared_bytes_per_unit: 16384
      shared_bytes_per_block: 16384
      shared_unit: 512
      sector_bytes: 32
      strict_coalescing: true
      warps_to_hide_latency: 12
      barrier_ms: 5e-05
      default_launch: {block: 256, registers: 10}

memories:
  HOST: {about: The CPU's main memory., capacity_bytes: 8000000000, gb_per_s: 6.4}
  DEVICE: {about: The card's own global memory., capacity_bytes: 1500000000, gb_per_s: 76.8}

host_memory: pinned   # or pageable, which the driver must copy in pieces
links:
  - name: PCIe
    about: This card has no copy engine, so it cannot compute while it copies.
    between: [HOST, DEVICE]
    by: GPU
    gb_per_s: 3
    pageable_gb_per_s: 1.5
    latency_ms: 0.015

prefer:
  picture: GPU
  quantize: GPU
  dequantize: GPU
  tessellate: GPU
  detessellate: GPU
  boxes: GPU
  network: GPU
  compute: GPU
  matmul: GPU
  half_matmul: GPU

sources:
  processors.GPU.runs.*matmul: "published: 345.6 GFLOPS over 16 units, with no tensor cores (NVIDIA's board specification)."
  processors.GPU.gb_per_s: "published: the 76.8 GB/s peak (NVIDIA's board specification)."
  processors.GPU.overhead_ms: "published: about 3 microseconds on early CUDA cards (University of Virginia's measurements)."
  processors.GPU.dispatch_ms: "published: about 9 microseconds in all with a wait, from the same measurements."
  processors.GPU.watts: "published: 171 W over 16 units (NVIDIA's board specification)."
  processors.GPU.gpu.compute_units: "assumed: the published 128 lanes, as 16 units of 8."
  processors.GPU.gpu.default_launch.*: "assumed: a small kernel, which fills a compute unit."
  processors.GPU.gpu.sector_bytes: "assumed: the smallest transaction."
  memories.DEVICE.*: "published: 1.5 GB at 76.8 GB/s (NVIDIA's board specification)."
  links.*: "assumed: usual for PCIe 1 with 16 lanes."
  processors.GPU.gpu.warps_to_hide_latency: "assumed: about half of what a compute unit holds."
  processors.GPU.gpu.barrier_ms: "assumed: some tens of clock cycles."
  processors.GPU.gpu.*: "published: compute capability 1.0 in the CUDA occupancy calculator."
  processors.GPU.runs.*: "assumed: a share of the float32 peak, since such kernels seldom fuse a multiply with an add."
  processors.GPU.*setup_ms: "assumed: making a context; allocating, and compiling a kernel when the program starts."
  processors.CPU.*: "assumed: typical of a host of the card's time."
  "*": "assumed: no public number was found."
