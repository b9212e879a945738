# Rates in `runs` are billions of operations a second. The GPU's rates and watts are for one compute unit.
name: h100
about: NVIDIA H100 SXM5 (2022), a 700 W data-centre GPU behind PCIe 5.

processors:
  CPU:
    about: A 32-core server CPU, all cores working on one step.
    memories: [HOST]
    weights_in: HOST
    gb_per_s: 150
    overlaps: true
    overhead_ms: 0.002
    watts: 270
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 20
      decode: 4
      encode: 1
      picture: 160
      quantize: 40
      dequantize: 40
      tessellate: 40
      detessellate: 40
      network: 1200
      boxes: 16
      glue: 12
      audio: 40
      compute: 160
      matmul: 2000
      half_matmul: 2000
  GPU:
    about: 132 compute units (SMs) of 128 lanes, with tensor cores.
    memories: [DEVICE]
    weights_in: DEVICE
    gb_per_s: 3350
    overlaps: true
    overhead_ms: 0.004
    dispatch_ms: 0.005
    setup_ms: 300
    step_setup_ms: 20
    watts: 4.6
    runs:
      view: free
      task: free
      picture: 127
      quantize: 63.4
      dequantize: 63.4
      tessellate: 63.4
      detessellate: 63.4
      boxes: 10.1
      int8_network: 6000
      bf16_network: 3000
      fp16_network: 3000
      network: 300
      compute: 253
      matmul: 506.8
      half_matmul: 7492
    contract: {precisions: [int8, bf16, fp16], keeps_float32: true}
    layers:
      call_ms: 0.05
      layer_ms: 0.005
      channel_block: 32
      least_outputs: 1320000
      read_gb_per_s: 6700
      elementwise_gb_per_s: 6700
      attention_gb_per_s: 840
      normalization_gb_per_s: 840
    gpu:
      compute_units: 132
      warp_size: 32
      threads_per_block: 1024
      threads_per_unit: 2048
      blocks_per_unit: 32
      registers_per_unit: 65536
      registers_per_thread: 255
      register_banks: 4
      register_unit: 256
      shared_bytes_per_unit: 233472
      shared_bytes_per_block: 49152
      shared_unit: 128
      shared_reserved_bytes: 1024
      sector_bytes: 32
      warps_to_hide_latency: 32
      barrier_ms: 5e-05
  Decoder:
    about: Seven video decoders (NVDEC). A stream uses one. It has no encoder.
    memories: [DEVICE]
    lanes: 7
    watts: 3
    runs: {decode: 1.6}
    codecs: {h264: 1, h265: 1.71}

memories:
  HOST: {about: The CPU's main memory., capacity_bytes: 512000000000, gb_per_s: 300}
  DEVICE: {about: The card's own global memory., capacity_bytes: 80000000000, gb_per_s: 3350}

host_memory: pinned   # or pageable, which the driver must copy in pieces
links:
  - name: PCIe in
    about: The engine that copies to the card. It works while the GPU computes.
    between: [HOST, DEVICE]
    one_way: true
    gb_per_s: 57
    pageable_gb_per_s: 15
    latency_ms: 0.008
    nj_per_byte: 0.3
  - name: PCIe out
    about: The engine that copies from the card. It works while the GPU computes.
    between: [DEVICE, HOST]
    one_way: true
    gb_per_s: 57
    pageable_gb_per_s: 15
    latency_ms: 0.008
    nj_per_byte: 0.3

prefer:
  picture: GPU
  quantize: GPU
  dequantize: GPU
  tessellate: GPU
  detessellate: GPU
  boxes: GPU
  int8_network: GPU
  bf16_network: GPU
  fp16_network: GPU
  network: GPU
  decode: Decoder
  compute: GPU
  matmul: GPU
  half_matmul: GPU

idle_watts: 70

sources:
  idle_watts: "published: 68 to 73 W in nvidia-smi's printouts. That is the card alone: the host's idle power is left out."
  processors.GPU.runs.*network: "assumed: two fifths of the tensor cores' peak, as on the T4, and three fifths of the float32 peak."
  processors.GPU.layers.*: "assumed: as on the T4, in proportion to the bandwidth."
  processors.Decoder.watts: "assumed: no public number was found."
  processors.Decoder.*: "published: each engine decodes 1080p at 771 fps in H.264 and 1,316 in H.265 (NVIDIA's NVDEC note, for Turing)."
  processors.GPU.runs.matmul: "published: 66.9 TFLOPS in float32 over 132 units (NVIDIA's specification)."
  processors.GPU.runs.half_matmul: "published: 989 dense TFLOPS on tensor cores over 132 units (NVIDIA's specification)."
  processors.GPU.gb_per_s: "published: the 3,350 GB/s peak (NVIDIA's specification); real kernels reach less."
  processors.GPU.overhead_ms: "assumed: 2 to 5 microseconds is usual."
  processors.GPU.watts: "published: the 700 W limit (NVIDIA's specification), less idle power and the decoders, over 132 units."
  processors.GPU.gpu.compute_units: "published: NVIDIA's specification."
  memories.DEVICE.*: "published: 80 GB at 3,350 GB/s (NVIDIA's specification)."
  links.*.pageable_gb_per_s: "assumed: 10 to 20 GB/s is usual."
  links.0.gb_per_s: "published: about 57 GB/s to the device, reported with NVIDIA's nvbandwidth."
  links.1.gb_per_s: "assumed: the same in both directions."
  processors.GPU.gpu.warps_to_hide_latency: "assumed: about half of what a compute unit holds."
  processors.GPU.gpu.barrier_ms: "assumed: some tens of clock cycles."
  processors.GPU.gpu.*: "published: compute capability 9.0 in NVIDIA's CCCL (arch_traits.h) and cuda_occupancy.h."
  processors.GPU.runs.*: "assumed: a share of the float32 peak, since such kernels seldom fuse a multiply with an add."
  processors.GPU.*setup_ms: "assumed: making a context; allocating, and compiling a kernel when the program starts."
  processors.CPU.*: "assumed: typical of a host of the card's time."
  "*": "assumed: no public number was found."
