neatviz: 1
name: Draw the boxes
description: Detects shapes, and draws them on the photo.
# A branch and a join, a tap that stops fusion, and a bf16 model that does its own tiling.
platform: modalix
stages:
  photo:  {op: image, width: 640, height: 480, label: Photo}
  fit:    {op: resize, inputs: photo, width: 320, height: 320, label: Resize}
  look:   {op: tap, inputs: fit, note: Nothing fuses across a tap, label: Inspect}
  norm:   {op: normalize, inputs: look, label: Normalise}
  net:    {op: model, inputs: norm, onnx: tiny_detector.onnx, dtype: bf16, mla_tess: true, label: Detector}
  boxes:  {op: box_decode, inputs: net, label: Boxes}
  draw:   {op: overlay, inputs: [photo, boxes], thickness: 3, label: Draw}
  result: {op: output, inputs: [draw, boxes], label: Result}
