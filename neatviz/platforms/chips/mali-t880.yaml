# Rates in `runs` are billions of operations a second. The GPU's rates and watts are for one compute unit.
name: mali-t880
about: Arm Mali-T880 (2016), a phone GPU with 1 to 16 shader cores on the CPU's own memory.

processors:
  CPU:
    about: Four phone cores, all working on one step.
    memories: [DRAM]
    weights_in: DRAM
    gb_per_s: 8
    overlaps: true
    overhead_ms: 0.002
    watts: 3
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
      network: 18
      boxes: 0.6
      glue: 0.45
      audio: 1.5
      compute: 6
      matmul: 30
      half_matmul: 30
  GPU:
    about: Shader cores with three arithmetic pipelines each. Threads run independently, with no warps.
    memories: [DRAM]
    weights_in: DRAM
    gb_per_s: 20
    overlaps: true
    overhead_ms: 0.05
    dispatch_ms: 0.1
    setup_ms: 50
    step_setup_ms: 80
    watts: 0.3
    runs:
      view: free
      task: free
      picture: 5.1
      quantize: 2.55
      dequantize: 2.55
      tessellate: 2.55
      detessellate: 2.55
      boxes: 0.408
      network: 8.16
      compute: 10.2
      matmul: 20.4
      half_matmul: 40.8
    gpu:
      compute_units: 12   # the licensee chooses
      max_compute_units: 16
      warp_size: 1
      threads_per_block: 256
      threads_per_unit: 256
      blocks_per_unit: 256
      registers_per_unit: 1024
      registers_per_thread: 16
      register_allocation: power_of_two
      register_unit: 4
      shared_bytes_per_unit: 1048576
      shared_bytes_per_block: 32768
      sector_bytes: 64
      unit_gb_per_s: 3.4
      warps_to_hide_latency: 128
      barrier_ms: 0.0005
      default_launch: {block: 64, registers: 8}

memories:
  DRAM: {about: One memory that the CPU and the GPU share., capacity_bytes: 4000000000, gb_per_s: 25.6}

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
  processors.GPU.runs.matmul: "published: 24 operations a clock at 850 MHz (Arm's libGPUInfo and Midgard guides)."
  processors.GPU.runs.half_matmul: "assumed: the 128-bit vectors hold twice as many 16-bit values."
  processors.GPU.gpu.compute_units: "assumed: a large phone chip's choice."
  processors.GPU.gpu.max_compute_units: "published: Arm's guide to the Midgard shader core."
  processors.GPU.gpu.unit_gb_per_s: "published: usually 32 bits a clock for each core (Arm, The Mali GPU: An Abstract Machine)."
  processors.GPU.gpu.sector_bytes: "published: 64-byte cache lines (Arm, The Mali GPU: An Abstract Machine)."
  processors.GPU.gpu.shared*: "assumed: local memory is ordinary memory here, so it hardly limits occupancy."
  processors.GPU.gpu.default_launch.*: "assumed: a small kernel."
  processors.GPU.gpu.*_block: "assumed: as many as a core holds."
  processors.GPU.gpu.blocks_per_unit: "assumed: no limit of its own."
  processors.GPU.gpu.warp_size: "assumed: Midgard's threads run independently."
  processors.CPU.*: "assumed: typical of a phone of 2016."
  processors.GPU.gpu.warps_to_hide_latency: "assumed: about half of what a compute unit holds."
  processors.GPU.gpu.barrier_ms: "assumed: some tens of clock cycles."
  processors.GPU.gpu.*: "published: 256 threads a core with up to 4 registers, 128 with 8 and 64 with 16 (Arm, for Midgard)."
  processors.GPU.runs.*: "assumed: a share of the float32 peak, since such kernels seldom fuse a multiply with an add."
  processors.GPU.*setup_ms: "assumed: making a context; allocating, and compiling a kernel when the program starts."
  "*": "assumed: no public number was found."
