neatviz: 1
name: Detect, track and classify
description: A detector on every second frame, a tracker, and a classifier on each crop. It really runs, on a moving scene.
platform: modalix
run: {streams: 3, fps: 30, max_latency_ms: 100, headroom: 0.2}
stages:
  cam:      {op: rtsp, width: 1280, height: 720}
  rgb:      {op: color_convert, inputs: cam, format: rgb}   # two stages read it, so it cannot fuse
  fit:      {op: resize, inputs: rgb, width: 320, height: 320, every: 2}
  norm:     {op: normalize, inputs: fit, every: 2}
  detect:   {op: model, inputs: norm, onnx: tiny_detector.onnx, input_range: [0, 1], every: 2}
  boxes:    {op: box_decode, inputs: detect, every: 2}
  track:    {op: track, inputs: boxes, per_class: true}     # it moves the boxes on between detections
  crop:     {op: crop, inputs: [rgb, track], width: 96, height: 96, count: 5, max: 8}
  scale:    {op: normalize, inputs: crop}
  classify: {op: model, inputs: scale, onnx: tiny_classifier.onnx, input_range: [0, 1]}
  best:     {op: top_k, inputs: classify, k: 1}
  result:   {op: output, inputs: [track, best]}
