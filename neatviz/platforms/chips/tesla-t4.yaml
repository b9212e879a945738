# Rates in `runs` are billions of operations a second. The GPU's rates and watts are for one compute unit.
name: tesla-t4
about: NVIDIA Tesla T4 (2018), a 70 W card behind PCIe 3.

processors:
  CPU:
    about: An eight-core server CPU, all cores working on one step.
    memories: [HOST]
    weights_in: HOST
    gb_per_s: 30
    overlaps: true
    overhead_ms: 0.002
    watts: 85
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 5
      decode: 1
      encode: 0.25
      picture: 40
      quantize: 10
      dequantize: 10
      tessellate: 10
      detessellate: 10
      network: 240
      boxes: 0.28
      glue: 3
      audio: 10
      compute: 40
      matmul: 400
      half_matmul: 400
  GPU:
    about: 40 compute units (SMs) of 64 lanes, with tensor cores.
    memories: [DEVICE]
    weights_in: DEVICE
    gb_per_s: 250
    overlaps: true
    overhead_ms: 0.00582
    dispatch_ms: 0.005
    setup_ms: 150
    step_setup_ms: 20
    watts: 1.25
    runs:
      view: free
      task: free
      picture: 50.9
      quantize: 25.4
      dequantize: 25.4
      tessellate: 25.4
      detessellate: 25.4
      boxes: 4.07
      int8_network: 873.5
      fp16_network: 632.1
      network: 120
      compute: 102
      matmul: 203.5
      half_matmul: 1625
    contract: {precisions: [int8, fp16], keeps_float32: true}
    layers:
      call_ms: 0.5457
      layer_ms: 0.0003587
      channel_block: 32
      least_outputs: 400000
      read_gb_per_s: 1752
      elementwise_gb_per_s: 1436
      attention_gb_per_s: 60
      normalization_gb_per_s: 60
    fitted:
      chip: tesla-t4
      gmacs: [0.736, 261]
      params_m: [2.41, 62.8]
      input_values: [151000, 3150000]
      convolutional: [0.83, 1.24]
      totals: [0.66, 2]
    gpu:
      compute_units: 40
      warp_size: 32
      threads_per_block: 1024
      threads_per_unit: 1024
      blocks_per_unit: 16
      registers_per_unit: 65536
      registers_per_thread: 255
      register_banks: 4
      register_unit: 256
      shared_bytes_per_unit: 65536
      shared_bytes_per_block: 49152
      shared_unit: 256
      shared_reserved_bytes: 0
      sector_bytes: 32
      warps_to_hide_latency: 16
      barrier_ms: 5e-05
  Decoder:
    about: Two video decoders (NVDEC). A stream uses one.
    memories: [DEVICE]
    lanes: 2
    watts: 3
    runs: {decode: 1.6}
    codecs: {h264: 1, h265: 1.71}
  Encoder:
    about: The video encoder (NVENC).
    memories: [DEVICE]
    watts: 4
    runs: {encode: 1.24}
    codecs: {h264: 1, h265: 0.77}

memories:
  HOST: {about: The CPU's main memory., capacity_bytes: 64000000000, gb_per_s: 51.2}
  DEVICE: {about: The card's own global memory., capacity_bytes: 16000000000, gb_per_s: 320}

host_memory: pinned   # or pageable, which the driver must copy in pieces
links:
  - name: PCIe in
    about: The engine that copies to the card. It works while the GPU computes.
    between: [HOST, DEVICE]
    one_way: true
    gb_per_s: 12.3
    pageable_gb_per_s: 4.73
    latency_ms: 0.01
    nj_per_byte: 0.3
  - name: PCIe out
    about: The engine that copies from the card. It works while the GPU computes.
    between: [DEVICE, HOST]
    one_way: true
    gb_per_s: 13.2
    pageable_gb_per_s: 4.78
    latency_ms: 0.01
    nj_per_byte: 0.3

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

idle_watts: 10

sources:
  idle_watts: "published: 9 to 10 W in nvidia-smi's printouts. That is the card alone: the host's idle power is left out."
  processors.GPU.runs.network: "assumed: three fifths of the float32 peak."
  processors.GPU.layers.[an]*: "assumed: four passes through memory."
  processors.GPU.layers.*: &networks "fitted: to TensorRT's times as Ultralytics and NVIDIA publish them, by scripts/calibrate."
  processors.GPU.runs.*_network: *networks
  processors.GPU.fitted.*: *networks
  processors.CPU.runs.boxes: "fitted: decoding YOLOv7's boxes on the CPU caps DeepStream at 120 to 135 fps (NVIDIA-AI-IOT/yolo_deepstream)."
  processors.Decoder.watts: "assumed: no public number was found."
  processors.Decoder.*: "published: each engine decodes 1080p at 771 fps in H.264 and 1,316 in H.265 (NVIDIA's NVDEC note, for Turing)."
  processors.Encoder.watts: "assumed: no public number was found."
  processors.Encoder.*: "published: 1080p at 600 fps in H.264 and 463 in H.265, at preset P3 (NVIDIA's NVENC table, for Turing)."
  processors.GPU.runs.matmul: "published: 8.14 TFLOPS in float32 over 40 units (NVIDIA's specification)."
  processors.GPU.runs.half_matmul: "published: 65 TFLOPS on tensor cores over 40 units (NVIDIA's specification)."
  processors.GPU.gb_per_s: "published: 235 to 263 GB/s on a real card (clpeak's Tesla T4 log)."
  processors.GPU.overhead_ms: "published: 5.82 microseconds (clpeak's Tesla T4 log)."
  processors.GPU.watts: "published: the 70 W limit (NVIDIA's specification), less idle power and the codecs, over 40 units."
  processors.GPU.gpu.compute_units: "published: NVIDIA's specification."
  memories.DEVICE.*: "published: 16 GB at 320 GB/s (NVIDIA's specification)."
  links.*.pageable_gb_per_s: "published: clpeak's Tesla T4 log."
  links.*.gb_per_s: "published: a public log of CUDA's bandwidthTest with pinned memory."
  processors.GPU.gpu.warps_to_hide_latency: "assumed: about half of what a compute unit holds."
  processors.GPU.gpu.barrier_ms: "assumed: some tens of clock cycles."
  processors.GPU.gpu.*: "published: compute capability 7.5 in NVIDIA's CCCL (arch_traits.h) and cuda_occupancy.h."
  processors.GPU.runs.*: "assumed: a share of the float32 peak, since such kernels seldom fuse a multiply with an add."
  processors.GPU.*setup_ms: "assumed: making a context; allocating, and compiling a kernel when the program starts."
  processors.CPU.*: "assumed: typical of a host of the card's time."
  "*": "assumed: no public number was found."
