# Rates in `runs` are billions of operations a second. The GPU's rates and watts are for one compute unit.
name: jetson-orin
about: NVIDIA Jetson AGX Orin 64 GB, whose CPU and GPU share one memory.

processors:
  CPU:
    about: Twelve Arm cores, all working on one step.
    memories: [DRAM]
    weights_in: DRAM
    gb_per_s: 40
    overlaps: true
    overhead_ms: 0.002
    watts: 15
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 3
      decode: 0.6
      encode: 0.15
      picture: 24
      quantize: 6
      dequantize: 6
      tessellate: 6
      detessellate: 6
      network: 120
      boxes: 2.4
      glue: 1.8
      audio: 6
      compute: 25
      matmul: 200
      half_matmul: 200
  GPU:
    about: 16 compute units (SMs) of 128 lanes, with tensor cores.
    memories: [DRAM]
    weights_in: DRAM
    gb_per_s: 165
    overlaps: true
    overhead_ms: 0.01
    dispatch_ms: 0.01
    setup_ms: 200
    step_setup_ms: 30
    watts: 2.2
    runs:
      view: free
      task: free
      picture: 82.8
      quantize: 41.4
      dequantize: 41.4
      tessellate: 41.4
      detessellate: 41.4
      boxes: 6.63
      network: 133
      compute: 166
      matmul: 331.3
      half_matmul: 2688
    gpu:
      compute_units: 16
      warp_size: 32
      threads_per_block: 1024
      threads_per_unit: 1536
      blocks_per_unit: 16
      registers_per_unit: 65536
      registers_per_thread: 255
      register_banks: 4
      register_unit: 256
      shared_bytes_per_unit: 167936
      shared_bytes_per_block: 49152
      shared_unit: 128
      shared_reserved_bytes: 1024
      sector_bytes: 32
      warps_to_hide_latency: 24
      barrier_ms: 5e-05

memories:
  DRAM: {about: One memory that the CPU and the GPU share., capacity_bytes: 64000000000, gb_per_s: 204.8}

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
  processors.GPU.runs.matmul: "published: 5.3 TFLOPS in float32 over 16 units (NVIDIA's technical brief)."
  processors.GPU.runs.half_matmul: "assumed: 43 TFLOPS over 16 units, half the dense int8 figure."
  processors.GPU.gb_per_s: "assumed: four fifths of the memory's peak."
  processors.GPU.overhead_ms: "assumed: 5 to 15 microseconds is usual."
  processors.*.watts: "assumed: a share of the module's published 15 to 60 W."
  processors.GPU.gpu.compute_units: "published: NVIDIA's technical brief."
  memories.DRAM.capacity_bytes: "published: NVIDIA's technical brief."
  memories.DRAM.gb_per_s: "assumed: 256-bit LPDDR5-6400."
  processors.CPU.*: "assumed: typical of twelve Cortex-A78 cores."
  processors.GPU.gpu.warps_to_hide_latency: "assumed: about half of what a compute unit holds."
  processors.GPU.gpu.barrier_ms: "assumed: some tens of clock cycles."
  processors.GPU.gpu.*: "published: compute capability 8.7 in NVIDIA's CCCL (arch_traits.h) and cuda_occupancy.h."
  processors.GPU.runs.*: "assumed: a share of the float32 peak, since such kernels seldom fuse a multiply with an add."
  processors.GPU.*setup_ms: "assumed: making a context; allocating, and compiling a kernel when the program starts."
  "*": "assumed: no public figure was found."
