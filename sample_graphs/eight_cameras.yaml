neatviz: 1
name: Eight cameras
description: Eight 1080p streams nearly fill the video decoder.
platform: modalix
run: {streams: 8, fps: 25, overflow: keep_latest, max_latency_ms: 100}
stages:
  cam:    {op: rtsp, width: 1920, height: 1080, codec: h264, label: Camera}
  rgb:    {op: color_convert, inputs: cam, format: rgb, label: RGB}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640, label: Resize}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo, label: Normalise}
  net:    {op: model, inputs: norm, preset: yolov8n, dtype: int8, input_range: [0, 1], label: Detector}
  boxes:  {op: box_decode, inputs: net, label: Boxes}
  result: {op: output, inputs: boxes, label: Result}
