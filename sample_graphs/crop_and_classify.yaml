neatviz: 1
name: Detect, crop and classify
description: YOLO26 finds objects, and ResNet-50 names each.
platform: modalix-devkit
run: {streams: 4, fps: 15, max_latency_ms: 150, seed: 1}   # the seed varies the number of crops
stages:
  cam:      {op: rtsp, width: 1280, height: 720, label: Camera}
  rgb:      {op: color_convert, inputs: cam, format: rgb, label: RGB}   # crops cannot be cut from YUV
  fit:      {op: resize, inputs: rgb, width: 640, height: 640, label: Resize}
  norm:     {op: normalize, inputs: fit, preset: coco_yolo, label: Normalise}
  detect:   {op: model, inputs: norm, preset: yolo26n, mla_tess: true, input_range: [0, 1], label: Detector}
  boxes:    {op: box_decode, inputs: detect, top_k: 12, label: Boxes}
  crop:     {op: crop, inputs: [rgb, boxes], width: 224, height: 224, count: 4.5, max: 12, label: Crop}
  scale:    {op: normalize, inputs: crop, preset: imagenet, label: Normalise}
  classify: {op: model, inputs: scale, preset: resnet50, input_range: [-2.12, 2.64], label: Classifier}
  best:     {op: top_k, inputs: classify, k: 1, label: Best class}
  results:  {op: send, inputs: [boxes, best], label: Send results}
