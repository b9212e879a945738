# deepstream.csv varies the platform, the precision, the streams and who decodes the boxes. DeepStream also scales each
# frame to 1280×720 on its way, and may have drawn and encoded it; neither is here.
neatviz: 1
name: YOLOv7 in DeepStream
description: 1080p files are read as fast as they can be, and the streams share one batch.
platform: tesla-t4
stages:
  files:  {op: video, width: 1920, height: 1080, codec: h264}
  rgb:    {op: color_convert, inputs: files, format: rgb}
  fit:    {op: resize, inputs: rgb, width: 640, height: 640}
  norm:   {op: normalize, inputs: fit, preset: coco_yolo}
  net:    {op: model, inputs: norm, preset: yolov7}
  boxes:  {op: box_decode, inputs: net, top_k: 300}
  result: {op: output, inputs: boxes}
