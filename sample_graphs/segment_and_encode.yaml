neatviz: 1
name: Segment, draw and encode
description: Draws a mask on each object, and encodes the video.
# Drawing takes longer than the network.
platform: modalix-devkit
run: {streams: 4, fps: 30}
stages:
  cam:   {op: rtsp, width: 1280, height: 720, label: Camera}
  rgb:   {op: color_convert, inputs: cam, format: rgb, label: RGB}
  fit:   {op: resize, inputs: rgb, width: 640, height: 640, label: Resize}
  norm:  {op: normalize, inputs: fit, preset: coco_yolo, label: Normalise}
  net:   {op: model, inputs: norm, preset: yolo11s_seg, input_range: [0, 1], label: Segmenter}
  boxes: {op: box_decode, inputs: net, masks: true, top_k: 20, label: Masks}   # each mask costs time
  draw:  {op: overlay, inputs: [cam, boxes.out, boxes.masks], thickness: 3, label: Draw}
  h264:  {op: encode, inputs: draw, codec: h264, bitrate_kbps: 4000, label: Encode}
  video: {op: send, inputs: h264, label: Send video}
