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
      boxes: 0.28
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
      int8_network: 3274
      fp16_network: 2514
      network: 810.7
      compute: 166
      matmul: 331.3
      half_matmul: 2688
    contract: {precisions: [int8, fp16], keeps_float32: true}
    layers:
      call_ms: 0.2357
      layer_ms: 0.01719
      channel_block: 32
      least_outputs: 160000
      read_gb_per_s: 259.7
      elementwise_gb_per_s: 184.7
      attention_gb_per_s: 40
      normalization_gb_per_s: 40
    fitted:
      chip: jetson-orin
      gmacs: [2.74, 97.6]
      params_m: [2.41, 56.9]
      input_values: [1230000, 1230000]
      convolutional: [0.83, 1.2]
      totals: [0.66, 2]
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
  Decoder:
    about: The video decoder (NVDEC).
    memories: [DRAM]
    watts: 2
    runs: {decode: 1.37}
    codecs: {h265: 1, h264: 0.59, av1: 0.8}
  Encoder:
    about: The video encoder (NVENC).
    memories: [DRAM]
    watts: 2
    runs: {encode: 1}
    codecs: {h265: 1, h264: 0.9}

memories:
  DRAM: {about: One memory that the CPU and the GPU share., capacity_bytes: 64000000000, gb_per_s: 204.8}

prefer:
  picture: GPU
  quantize: GPU
  dequantize: GPU
  tessellate: GPU
  detessellate: GPU
  boxes: GPU
  int8_network: GPU
  fp16_network: GPU
  network: GPU
  decode: Decoder
  encode: Encoder
  compute: GPU
  matmul: GPU
  half_matmul: GPU

idle_watts: 6.5

sources:
  idle_watts: "published: 6 to 7 W on three rails, in tegrastats' printouts."
  processors.GPU.layers.[an]*: "assumed: four passes through memory."
  processors.GPU.layers.*: &networks "fitted: to TensorRT's times at full power, as Ultralytics and NVIDIA publish them, by scripts/calibrate. The DLAs are not used."
  processors.GPU.runs.*network: *networks
  processors.GPU.fitted.*: *networks
  processors.CPU.runs.boxes: "fitted: decoding YOLOv7's boxes on the CPU caps DeepStream at 120 to 135 fps (NVIDIA-AI-IOT/yolo_deepstream)."
  processors.??coder.runs.*: &codecs "published: in H.265 at 1080p, it decodes 660 fps and encodes 480 (NVIDIA's module table)."
  processors.??coder.codecs.h265: *codecs
  processors.??coder.codecs.*: "assumed: no rate was found. Decoding H.264 is slower by as much as on the T4."
  processors.GPU.runs.matmul: "published: 5.3 TFLOPS in float32 over 16 units (NVIDIA's technical brief)."
  processors.GPU.runs.half_matmul: "assumed: 43 TFLOPS over 16 units, half the dense int8 number."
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
  "*": "assumed: no public number was found."
