neatviz: 1
name: Eight cameras
description: Eight 1080p H.264 streams at 25 fps through YOLOv8n. They just fit, and the video decoder is what runs out.
platform: modalix
run: {streams: 8, fps: 25, overflow: keep_latest, max_latency_ms: 100}
stages:
  cam:    {op: rtsp, width: 1920, height: 1080, codec: h264}
  rgb:    {op: color_convert, inputs: cam, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: yolov8n, dtype: int8, input_range: [0, 1]}
  boxes:  {op: box_decode, inputs: net}
  result: {op: output, inputs: boxes}
