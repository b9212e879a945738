neatviz: 1
name: Segment, draw and encode
description: A mask is drawn over each object, and the picture is encoded again. Drawing takes longer than the network.
platform: modalix-devkit
run: {streams: 4, fps: 30}
stages:
  cam:   {op: rtsp, width: 1280, height: 720}
  rgb:   {op: color_convert, inputs: cam, format: rgb}
  fit:   {op: resize, inputs: rgb, width: 640, height: 640}
  norm:  {op: normalize, inputs: fit, preset: coco_yolo}
  net:   {op: model, inputs: norm, preset: yolo11s_seg, input_range: [0, 1]}
  boxes: {op: box_decode, inputs: net, masks: true, top_k: 20}   # each mask costs time
  draw:  {op: overlay, inputs: [cam, boxes.out, boxes.masks], thickness: 3}
  h264:  {op: encode, inputs: draw, codec: h264, bitrate_kbps: 4000}
  video: {op: send, inputs: h264}
