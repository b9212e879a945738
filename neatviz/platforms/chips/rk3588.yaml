# Rates in `runs` are billions of operations a second, for one lane. scripts/calibrate writes the fitted numbers.
name: rk3588
about: Rockchip RK3588, a single-board computer's chip with Arm cores, a 2D engine and three small NPU cores.

processors:
  CPU:
    about: Four Cortex-A76 cores, each on a step of its own. The four small A55 cores are left to the system.
    weights_in: DRAM
    lanes: 4
    gb_per_s: 10.8
    overhead_ms: 0.005
    watts: 1.2
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 3
      decode: 0.12
      encode: 0.06
      picture: 5
      quantize: 2
      dequantize: 2
      tessellate: 2
      detessellate: 2
      network: 20
      boxes: 1
      glue: 2
      audio: 2
      compute: 5
      matmul: 30
      half_matmul: 60
  RGA:
    role: Scaler
    about: The 2D engine, whose two RGA3 cores scale, crop and convert colour.
    lanes: 2
    gb_per_s: 1.1
    overlaps: true
    dispatch_ms: 0.2
    watts: 0.3
    runs: {task: free, picture: 14}
  NPU:
    role: Neural
    about: The neural processing unit. It has three cores, and a call runs on one.
    weights_in: DRAM
    lanes: 3
    weights_gb_per_s: 10.8
    watts: 0.8
    runs:
      task: free
      int8_network: 2000
      fp16_network: 1000
    layers:
      call_ms: 0.06997
      layer_ms: 0.03345
      channel_block: 32
      read_gb_per_s: 46.61
      elementwise_gb_per_s: 5.198
      attention_gb_per_s: 1
      normalization_gb_per_s: 1
    contract:
      precisions: [int8, fp16]
      input_layout: channels_last
      takes_uint8: true
    fitted:
      chip: rk3588
      gmacs: [2.23, 39.5]
      params_m: [1.87, 25.9]
      input_values: [151000, 1230000]
      convolutional: [0.83, 1.2]
      transformer: [0.5, 7.63]
      totals: [0.46, 2]
    # It lacks NonMaxSuppression, TopK, GridSample, Einsum and GroupNormalization. These usual ones are taken to run.
    operators: {
      Add: {}, ArgMax: {}, Attention: {}, AveragePool: {}, BatchNormalization: {}, Clip: {}, Concat: {}, Conv: {},
      ConvTranspose: {}, DepthToSpace: {}, Div: {}, Elu: {}, Erf: {}, Exp: {}, Expand: {}, Flatten: {},
      Gather: {constant_indices: true}, Gelu: {}, Gemm: {}, GlobalAveragePool: {}, GlobalMaxPool: {}, GRU: {},
      HardSigmoid: {}, HardSwish: {}, InstanceNormalization: {}, LayerNormalization: {}, LeakyRelu: {}, LRN: {},
      LSTM: {}, MatMul: {}, Max: {}, MaxPool: {}, Min: {}, Mish: {}, Mul: {}, Pad: {}, Pow: {}, PRelu: {},
      ReduceMax: {}, ReduceMean: {}, ReduceSum: {}, Relu: {}, Reshape: {}, Resize: {modes: [linear, nearest]},
      Sigmoid: {}, Slice: {}, Softmax: {}, Softplus: {}, SpaceToDepth: {}, Split: {}, Sqrt: {}, Squeeze: {}, Sub: {},
      Sum: {}, Swish: {}, Tanh: {}, Transpose: {}, Unsqueeze: {}, Upsample: {modes: [linear, nearest]},
    }
  Decoder:
    about: The video decoder, for H.264, H.265 and AV1.
    dispatch_ms: 0.2
    watts: 0.6
    runs: {decode: 1}
    codecs: {h264: 1, h265: 2, av1: 0.5}
  Encoder:
    about: The video encoder, for H.264 and H.265.
    dispatch_ms: 0.2
    watts: 0.6
    runs: {encode: 1}
    codecs: {h264: 1, h265: 1}

memories:
  DRAM: {about: One memory that every processor shares., capacity_bytes: 8000000000, gb_per_s: 34}

prefer:
  picture: RGA
  int8_network: NPU
  fp16_network: NPU
  decode: Decoder
  encode: Encoder

idle_watts: 2.5

sources:
  processors.*.lanes: "published: four A76 cores, two RGA3 cores and three NPU cores (airockchip/librga and rknn_model_zoo)."
  processors.CPU.gb_per_s: "published: the CPU copies at 10.8 GB/s (ThomasKaiser/sbc-bench, ROCK 5B)."
  processors.NPU.weights_gb_per_s: "assumed: as fast as the CPU copies."
  processors.NPU.runs.fp16_network: "assumed: half of the int8 peak."
  processors.NPU.layers.[an]*: "assumed: one measured transformer is too few to fit on."
  processors.NPU.layers.*: &networks "fitted: to the rates of one core (airockchip/rknn_model_zoo 2.3.2), by scripts/calibrate."
  processors.NPU.runs.*: *networks
  processors.NPU.fitted.*: *networks
  processors.RGA.gb_per_s: "assumed: 2 pixels a cycle at 300 MHz, and copies take 1.5 times the ideal (airockchip/librga)."
  processors.??coder.watts: "assumed: no public number was found."
  processors.??coder.dispatch_ms: "assumed: no public number was found."
  processors.Decoder.*: "published: rated for H.264 at 8K30, H.265 at 8K60 and AV1 at 4K60."
  processors.Encoder.*: "published: 1080p at 480 fps (Jellyfin's guide to Rockchip)."
  memories.DRAM.capacity_bytes: "assumed: a usual board."
  memories.DRAM.gb_per_s: "published: the peak of its LPDDR4X."
  "*": "assumed: no public number was found."
