# Every op, and every key of the format.
neatviz: 1
name: Everything
description: Every op and every key.
platform: {extends: modalix, memories: {MLASHM: {capacity_bytes: 7000000}}}
strategy: rules
fuse: true
search_budget: 1.5
run: {streams: 2, frames: 12, fps: 5, queue_depth: 2, overflow: drop_incoming, max_latency_ms: 900, headroom: 0.1}
stages:
  # A detector
  cam: {op: camera, width: 640, height: 360, format: i420, fps: 5, label: Porch 玄関, note: Outside}
  rgb: {op: color_convert, inputs: cam, format: bgr}
  fit: {op: resize, inputs: rgb, width: 320, height: 320, mode: letterbox, pad_value: 0, pin: A65, time_ms: 2}
  norm: {op: normalize, inputs: fit, preset: none, mean: [0.1, 0.2, 0.3], std: 0.5}
  net:
    op: model
    inputs: norm
    onnx: tiny_detector.onnx  # comes with neatviz
    dtype: int8
    mla_tess: false
    input_range: [-1, 2]
    output_ranges: [-8, 8]
    pre_on: EV74
    post_on: A65
  boxes: {op: box_decode, inputs: net, score_threshold: 0.3, nms_iou_threshold: 0.5, top_k: 20, scores: logits, input_width: 320, input_height: 320, labels: [a, b, c]}
  draw: {op: overlay, inputs: [rgb, boxes], thickness: 2}
  track: {op: task, inputs: boxes, time_ms: {A65: 1.5, EV74: 4}, outputs: {ids: 40, paths: 400}, repeat: 3}
  result: {op: output, inputs: [draw, track.ids]}

  # A classifier
  remote: {op: rtsp, width: 320, height: 240, format: nv12, fps: 5, codec: h265, mbit_per_s: 2, url: "rtsp://camera.invalid/1", decode_on: Decoder}
  colour: {op: color_convert, inputs: remote}
  small: {op: resize, inputs: colour, width: 224, height: 224, mode: crop}
  scaled: {op: normalize, inputs: small, preset: imagenet}
  planes: {op: layout, inputs: scaled, to: nchw}
  classify: {op: model, inputs: planes, preset: resnet18, dtype: bf16, mla_tess: true, every: 2}
  best: {op: top_k, inputs: classify, k: 2, softmax: false, labels: [cat, dog]}
  look: {op: tap, inputs: best}
  filter: {op: model, inputs: planes, onnx: dynamic.onnx, dims: {height: 224, width: 224}}

  # The accelerator's boundary, written out
  values: {op: input, shape: [16, 16, 8], dtype: float32, seed: 3}
  narrow: {op: quantize, inputs: values, scale: 100, zero_point: -3}
  tiles: {op: tessellate, inputs: narrow, align_c16: true, cblock: true, tile: [8, 8, 8]}
  raw: {op: model, inputs: tiles, boundary: explicit, gmacs: 0.5, params_m: 3, input_bytes: [4096], raw_outputs: [{shape: [2048], dtype: int8}]}
  halves: {op: unpack, inputs: raw, parts: [{shape: [1024], dtype: int8}, {shape: [8, 8, 16], dtype: int8}]}
  whole: {op: detessellate, inputs: halves.out0, align_c16: true, cblock: true, tile: [4, 4, 12], shape: [8, 8, 12], dtype: int8}
  wide: {op: dequantize, inputs: whole, scale: 10, zero_point: 1}
  half: {op: cast, inputs: wide, dtype: bfloat16}
  part: {op: slice, inputs: halves.out1, begin: [0, 0, 0], end: [8, 8, 4]}
  flat: {op: reshape, inputs: part, shape: [256]}
  packed: {op: pack, inputs: [half, flat]}

  # Sound
  mic: {op: wav, path: tone.wav}
  line: {op: wav, sample_rate: 16000, channels: 2, seconds: 0.1}
  phone: {op: resample, inputs: line, sample_rate: 8000}
  encode: {op: g711_encode, inputs: phone, law: a}
  decode: {op: g711_decode, inputs: encode}
  mel: {op: log_mel, inputs: mic, window: 200, hop: 80, mels: 20}
  spot: {op: model, inputs: mel, gmacs: 0.01, params_m: 0.1, output_shapes: [[1, 12]], fallback: true}

  # Workloads
  sum: {op: vector_add, inputs: [matrix, matrix], launch: {block: [16, 8], registers: 40, shared_bytes: 1024, shared_opt_in: true, stride: 2, offset_bytes: 4, branches: 2, barriers: 1}}
  matrix: {op: input, shape: [32, 32]}
  product: {op: matmul, inputs: [sum, matrix], precision: float16}
  photo: {op: image, path: photo.png, width: 32, height: 32, format: gray}
  pattern: {op: input, shape: [8, 8, 1], dtype: uint8, format: gray}
  costs: {op: cdp_accumulate, inputs: [photo, pattern]}
  match: {op: cdp_backtrack, inputs: costs}
  sift: {op: dense_descriptors, inputs: photo, bin_size: 2, step: 2}
  fewer: {op: pca, inputs: sift, components: 8}
  fisher: {op: fisher_vector, inputs: fewer, gaussians: 4}
layout: {cam: [0, 10.5], rgb: [180, -20]}
set_aside: {product: {pin: GPU, time_ms: {GPU: 0.25}}}
