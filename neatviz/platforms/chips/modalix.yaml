# SiMa.ai Modalix. This is an independent model: nothing in it has run on a board.
# scripts/calibrate writes the fitted numbers. Rates in `runs` are billions of operations a second.
name: modalix
about: SiMa.ai Modalix, an edge chip with Arm cores, a vision processor and a neural accelerator.

processors:
  A65:
    role: CPU
    about: Arm cores running Linux. They run the application, file and network input, and light work such as tracking.
    memories: [HOST, DRAM, MLASHM]
    lanes: 8
    gb_per_s: 12.99
    overhead_ms: 0.02
    dispatch_ms: 0.1602
    output_dispatch_ms: 0.08897
    watts: 0.4
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 2
      decode: 0.066
      encode: 0.0385
      picture: 0.4731
      quantize: 1.9
      dequantize: 8.477
      tessellate: 2
      detessellate: 1.41
      boxes: 0.85
      glue: 1
      audio: 1
      compute: 2
      matmul: 8
      half_matmul: 8
    op_speeds:
      color_convert: 9.365
    codecs: {mjpeg: 1}
    # A step takes the first name that suits it. The names are those of Neat's documentation.
    fusions: &neat
      BoxDecode: {work: [view, detessellate, dequantize], into: box_decode, named_for: box_decode}
      Preproc: {work: [picture, quantize, tessellate], repeats: picture, into: pack, named_for: picture}
      QuantTess: {work: [quantize, tessellate], named_for: [quantize, tessellate]}
      CastTess: {work: [quantize, tessellate], named_for: [cast, tessellate]}
      DetessDequant: {work: [detessellate, dequantize], all_heads: true, named_for: [detessellate, dequantize]}
      DetessCast: {work: [detessellate, dequantize], all_heads: true, named_for: [detessellate, cast]}
  EV74:
    role: Vision
    about: The vision processor, which Neat also calls the CVU. It resizes, converts, quantises, tiles and decodes boxes.
    memories: [DRAM, MLASHM]
    gb_per_s: 21.58
    overhead_ms: 0.04117
    dispatch_ms: 0.5072
    dispatched_by: M4
    watts: 1.5
    runs:
      view: free
      task: free
      picture: 36.54
      quantize: 6.875
      dequantize: 0.9071
      tessellate: 2.666
      detessellate: 5
      boxes: 3
      compute: 30
    fusions: *neat
  MLA:
    role: Neural
    about: The machine learning accelerator. It runs networks in int8 or bf16, and nothing else.
    memories: [MLASHM, DRAM]
    weights_in: DRAM
    gb_per_s: 153.3
    weights_gb_per_s: 49.2
    overhead_ms: 0.085
    dispatch_ms: 0.2151
    dispatched_by: M4
    watts: 4.2
    runs:
      task: free
      int8_network: 48890
      bf16_network: 7788
    layers:
      call_ms: 0.09268
      layer_ms: 0.001414
      channel_block: 64
      least_outputs: 51200
      local_bytes: 2000000
      spill_gb_per_s: 151.4
      elementwise_gb_per_s: 2356
      attention_gb_per_s: 11.79
      normalization_gb_per_s: 4.965
      clock_ghz: 1
      stall_share: 0.1
    # A model with mla_tess cuts its own tiles, and its outputs are padded instead.
    contract:
      precisions: [int8, bf16]
      input_layout: tiles
      input_tiles: {height: 32, width: 32}
      output_layout: tiles
      output_tiles: {height: 16, width: 16, align_c16: true, cblock: true}
      padding_bytes: 16
      takes_uint8: false
    fitted:
      chip: modalix
      gmacs: [0.386, 412]
      params_m: [2.41, 344]
      input_values: [49200, 3200000]
      convolutional: [0.83, 1.2]
      transformer: [0.76, 1.3]
      totals: [0.66, 3.61]
    # Each operator runs in int8 and bf16 unless `dtypes` says otherwise.
    operators:
      Add: {}
      Sub: {}
      Mul: {}
      Pow: {exponents: [0.5, -0.5, 2, 3]}
      Clip: {}
      Relu: {}
      PRelu: {}
      Sigmoid: {}
      Swish: {}
      Erf: {}
      Softmax: {channels_only: true}
      Conv: {max_stride: 31, max_dilation: 63}
      ConvTranspose: {max_stride: 16, power_of_two_stride: true, max_dilation: 1, one_group_or_depthwise: true, max_depthwise_stride: 2}
      MatMul: {}
      Einsum: {max_inputs: 2}
      AveragePool: {max_dilation: 1, max_window: 127, counts_padding: true}
      MaxPool: {max_dilation: 1, max_window: 127}
      GlobalAveragePool: {}
      GlobalMaxPool: {}
      Resize: {modes: [linear, nearest], nearest_by_power_of_two: true, nearest_by_whole_factor: true}
      Pad: {modes: [constant], zero_fill: true}
      Concat: {keeps_batch_axis: true}
      Split: {}
      Slice: {positive_steps: true}
      Reshape: {}
      Transpose: {keeps_batch_axis: true}
      Expand: {}
      DepthToSpace: {}
      SpaceToDepth: {}
      InstanceNormalization: {}
      LayerNormalization: {channels_only: true}
      RMSNormalization: {}
      ReduceMax: {}
      ReduceSum: {}
      ArgMax: {channels_only: true}
      # The two tables disagree on bf16 for these, so only int8 is counted on.
      Div: {dtypes: [int8]}
      Elu: {dtypes: [int8]}
      Exp: {dtypes: [int8]}
      HardSigmoid: {dtypes: [int8]}
      HardSwish: {dtypes: [int8]}
      LeakyRelu: {dtypes: [int8]}
      Reciprocal: {dtypes: [int8]}
      ReduceMean: {dtypes: [int8], max_lone_axis: 127}
      Tanh: {dtypes: [int8]}
      # One precision only.
      Gelu: {dtypes: [int8], exact: true}
      Log: {dtypes: [int8]}
      LRN: {dtypes: [int8]}
      Softplus: {dtypes: [int8]}
      Sqrt: {dtypes: [int8]}
      Gather: {dtypes: [bf16], constant_indices: true}
      GridSample: {dtypes: [bf16], modes: [linear, nearest], padding_modes: [zeros, border]}
      # The compiler rewrites these first: into Conv, and into Reshape.
      BatchNormalization: {}
      Flatten: {}
      Squeeze: {}
      Unsqueeze: {}
      # Assumed: each of these is made of operators above, or is an old name for one.
      Attention: {}
      Upsample: {modes: [linear, nearest], nearest_by_power_of_two: true}
      Gemm: {}
      Sum: {}
  APU:
    role: Audio
    about: The audio unit, for resampling and codecs.
    memories: [DRAM]
    overhead_ms: 0.02
    dispatch_ms: 0.2
    dispatched_by: M4
    watts: 0.2
    runs: {task: free, audio: 4}
  TVM:
    role: CPU networks
    about: Compiled kernels on the Arm cores, for operators that the MLA lacks. Slow, but any model runs.
    memories: [HOST, DRAM, MLASHM]
    weights_in: DRAM
    gb_per_s: 6
    overhead_ms: 0.05
    dispatch_ms: 0.1
    watts: 2
    runs: {task: free, network: 25}
  Decoder:
    about: The video decoder, for H.264, H.265, AV1 and MJPEG.
    memories: [DRAM]
    dispatch_ms: 0.2
    dispatched_by: M4
    watts: 0.8
    runs: {decode: 0.46}
    codecs: {h264: 1, h265: 1.1, av1: 1, mjpeg: 0.7}
  M4:
    role: Dispatch
    about: A small core that passes messages between the A65 and the accelerators. It never runs a stage.
    memories: [DRAM]
    runs: {}
  Encoder:
    about: The video encoder, for H.264, H.265 and MJPEG.
    memories: [DRAM]
    lanes: 2
    dispatch_ms: 0.2
    dispatched_by: M4
    watts: 0.4
    runs: {encode: 0.157}
    codecs: {h264: 1, h265: 1.26, mjpeg: 2.06}

memories:
  HOST:
    about: The application's ordinary memory. It is part of the DRAM, but only the Arm cores can address it.
    capacity_bytes: 6000000000
    part_of: DRAM
    segments: {default: application}
  DRAM:
    about: The part of the DRAM that every processor can address. Weights live here.
    capacity_bytes: 16000000000
    gb_per_s: 102.4
    segments: {default: device_work, source: frames, model_input: mla_spill, model_output: model_output}
  MLASHM:
    about: Memory beside the MLA. The EV74 writes straight into it, so the MLA needs no transfer.
    capacity_bytes: 8000000
    segments: {default: mla_input}

links:
  - name: A65 copy
    between: [HOST, DRAM, MLASHM]
    by: A65
    gb_per_s: 5.922
    latency_ms: 0.0885

prefer:
  picture: EV74
  quantize: EV74
  dequantize: EV74
  tessellate: EV74
  detessellate: EV74
  boxes: EV74
  decode: Decoder
  encode: Encoder
  audio: APU
  compute: A65

lands_in: {application: HOST, capture: DRAM}

per_stream:
  decode: {pool_frames: 19.5, pool_in: DRAM, background_ms: {A65: 3.75}}
  encode: {pool_frames: 24, pool_in: DRAM, background_ms: {A65: 1.4}}

remarks:
  boxes: "Today's runtime differs, and decodes boxes on the A65: choose the platform modalix-devkit to see that."

idle_watts: 9

sources:
  processors.A65.lanes: "published: 8 Cortex-A65 cores (sima-neat/docs, Modalix DevKit page)."
  processors.A65.runs.picture: "fitted: 12.1 ms to preprocess one 704x256 image (SiMa.ai's FlashOCC example)."
  processors.A65.runs.??code: "fitted: it decodes a 1080p MJPEG webcam at 30 fps, and encodes a 720p JPEG in 24 ms (smaurya01/demo-neat)."
  processors.A65.runs.boxes: "fitted: YOLO26's heads take 0.87 ms (smaurya01/demo-neat)."
  processors.A65.op_speeds.*: "fitted: a 720p frame goes from NV12 to BGR in 3 ms (sairam5096/modalix-multistream-detector)."
  processors.A65.runs.de*: &board "fitted: to boards' measurements (sima-neat/apps BENCHMARK_RESULTS.md, SDK 3.0.0, and others), by scripts/calibrate."
  processors.A65.*dispatch_ms: *board
  processors.A65.gb_per_s: *board
  processors.EV74.runs.picture: "fitted: a 720p frame takes 2.3 ms to preprocess (smaurya01/demo-neat), and a board sustains 565 a second (sima-neat/core)."
  processors.EV74.runs.boxes: "assumed: keeps YOLOv8's busy time under the 0.93 ms gate in sima-neat/core's performance tests."
  processors.EV74.runs.*quantize: *board
  processors.EV74.runs.tessellate: *board
  processors.EV74.*_ms: *board
  processors.EV74.gb_per_s: *board
  processors.MLA.operators.*: "published: sima-neat/model-compiler, supported operators, release 2.0."
  processors.MLA.contract.*_tiles.*: "assumed: Neat's tile format, in sizes like those of its compiled models."
  processors.MLA.contract.*: "published: the padded outputs of the model contracts in sima-neat/core."
  processors.MLA.runs.*: *board
  processors.MLA.overhead_ms: "fitted: a call adds 0.07 to 0.10 ms to the MLA's own timer (ashish-negi-sima-ai/flashocc-modalix)."
  processors.MLA.layers.clock_ghz: "published: sima-neat/apps, BENCHMARK_RESULTS.md."
  processors.MLA.layers.stall_share: "fitted: three networks take 1.04 to 1.15 times their cycles (ashish-negi-sima-ai/flashocc-modalix)."
  processors.MLA.layers.*: *board
  processors.MLA.*gb_per_s: *board
  processors.MLA.*_ms: *board
  processors.MLA.fitted.*: *board
  processors.APU.*: "assumed: Neat's documentation names an audio unit, but no number for it is public."
  processors.Decoder.runs.decode: "fitted: boards sustain 442 million pixels a second, which SiMa.ai calls the ceiling (sima-neat/apps). The rating is 498."
  processors.Decoder.codecs.av1: "assumed: as H.264, since no measurement is public."
  processors.Decoder.codecs.*: "fitted: to the floors in sima-neat/core's tests at 720p: 550 fps for H.265, and 350 for MJPEG."
  processors.Encoder.lanes: &encoder "fitted: one stream measures 177 million pixels a second (sima-neat/core), and several about 280 (sima-neat/apps). The rating is 498."
  processors.Encoder.runs.*: *encoder
  processors.Encoder.codecs.*: "fitted: one 720p stream gives 192 fps in H.264, 242 in H.265 and 395 in MJPEG (sima-neat/core)."
  per_stream.*.pool_frames: "fitted: a 720p stream takes 27 MB to decode, and 60 MB if it is encoded again (sairam5096/modalix-multistream-detector)."
  per_stream.*: "fitted: 480 frames a second keep 3.6 of the 16 threads busy, and pushing one to the encoder takes a thread 2.8 ms (smaurya01/demo-neat; sairam5096)."
  idle_watts: "assumed: no idle power is public. With it, the totals match the 11 to 14 W that busy boards report (dotimothy/neat-change-studio; sima-neat/models)."
  processors.*.watts: "assumed: a share of the module's published 8 to 12 W."
  memories.HOST.capacity_bytes: "published: 6 GB for the Arm cores (sima-neat/docs, Modalix DevKit page)."
  memories.DRAM.capacity_bytes: "published: 16 GB for the MLA (sima-neat/docs, Modalix DevKit page)."
  memories.DRAM.gb_per_s: "published: 128-bit LPDDR5 at the 6400 setting of SiMa.ai's boot loader."
  memories.MLASHM.capacity_bytes: "assumed: the chip's 8 MB of on-chip memory; MLASHM's own size is not public."
  links.0.*: *board
  "*": "assumed: no public number; chosen to be in proportion to the fitted ones."
