# The same GPU design as the AGX Orin's, at half the units and a lower clock. This holds only what differs.
extends: jetson-orin
name: jetson-orin-nano
about: NVIDIA Jetson Orin Nano Super 8 GB, whose CPU and GPU share one memory. It has no video encoder.

processors:
  CPU:
    about: Six Arm cores, all working on one step.
    gb_per_s: 20
    watts: 6
    runs:
      io: 1.2
      decode: 0.24
      encode: 0.1
      picture: 9.5
      quantize: 2.4
      dequantize: 2.4
      tessellate: 2.4
      detessellate: 2.4
      network: 47
      boxes: 0.22
      glue: 0.7
      audio: 2.4
      compute: 10
      matmul: 78
      half_matmul: 78
  GPU:
    about: 8 compute units (SMs) of 128 lanes, with tensor cores.
    gb_per_s: 82
    watts: 1.6
    runs:
      picture: 65
      quantize: 32.5
      dequantize: 32.5
      tessellate: 32.5
      detessellate: 32.5
      boxes: 5.2
      int8_network: 2073
      fp16_network: 1419
      network: 574.9
      compute: 130
      matmul: 260
      half_matmul: 2100
    layers:
      call_ms: 2.18
      layer_ms: 0.004395
      least_outputs: 80000
      read_gb_per_s: 100.5
      elementwise_gb_per_s: 86.33
      attention_gb_per_s: 20
      normalization_gb_per_s: 20
    fitted:
      chip: jetson-orin-nano
      gmacs: [2.74, 97.6]
      params_m: [2.41, 56.9]
      input_values: [1230000, 1230000]
      convolutional: [0.83, 1.2]
      totals: [0.66, 2]
    gpu: {compute_units: 8}
  Decoder:
    watts: 1
    runs: {decode: 0.68}
  Encoder: null

memories:
  DRAM: {capacity_bytes: 8000000000, gb_per_s: 102.4}

prefer: {encode: null}

idle_watts: 4.5

sources:
  processors.GPU.layers.[an]*: "assumed: four passes through memory."
  processors.GPU.layers.*: &networks "fitted: to TensorRT's times at full power, as Ultralytics publishes them, by scripts/calibrate."
  processors.GPU.runs.*network: *networks
  processors.GPU.fitted.*: *networks
  processors.GPU.gpu.compute_units: "assumed: half of the AGX Orin's."
  processors.GPU.runs.*: "assumed: the AGX Orin's, at a clock of 1.02 GHz."
  processors.*.watts: "assumed: a share of the module's 25 W."
  processors.CPU.*: "assumed: the AGX Orin's, for half the cores at a lower clock."
  processors.GPU.gb_per_s: "assumed: four fifths of the memory's peak."
  processors.Decoder.runs.*: "assumed: half of the AGX Orin's."
  memories.DRAM.*: "assumed: 8 GB of 128-bit LPDDR5-6400."
  idle_watts: "assumed: no public number was found."
