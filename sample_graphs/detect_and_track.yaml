neatviz: 1
name: Detect, track and classify
description: Follows moving objects, and names each one.
# The detector sees every second frame. The graph really runs, on a generated scene.
platform: modalix
run: {streams: 3, fps: 30, max_latency_ms: 100, headroom: 0.2}
stages:
  cam:      {op: rtsp, width: 1280, height: 720, label: Camera}
  rgb:      {op: color_convert, inputs: cam, format: rgb, label: RGB}   # two stages read it, so it cannot fuse
  fit:      {op: resize, inputs: rgb, width: 320, height: 320, every: 2, label: Resize}
  norm:     {op: normalize, inputs: fit, every: 2, label: Normalise}
  detect:   {op: model, inputs: norm, onnx: tiny_detector.onnx, input_range: [0, 1], every: 2, label: Detector}
  boxes:    {op: box_decode, inputs: detect, every: 2, label: Boxes}
  track:    {op: track, inputs: boxes, per_class: true, label: Tracker}   # it predicts the boxes between detections
  crop:     {op: crop, inputs: [rgb, track], width: 96, height: 96, count: 5, max: 8, label: Crop}
  scale:    {op: normalize, inputs: crop, label: Normalise}
  classify: {op: model, inputs: scale, onnx: tiny_classifier.onnx, input_range: [0, 1], label: Classifier}
  best:     {op: top_k, inputs: classify, k: 1, label: Best class}
  result:   {op: output, inputs: [track, best], label: Result}
