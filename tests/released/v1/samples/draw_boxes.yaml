neatviz: 1
name: Draw the boxes
description: A fan-out and a join, a tap that stops fusion, and a bf16 model that cuts its own tiles.
platform: modalix
stages:
  photo:  {op: image, width: 640, height: 480}
  fit:    {op: resize, inputs: photo, width: 320, height: 320}
  look:   {op: tap, inputs: fit, note: Nothing fuses across a tap}
  norm:   {op: normalize, inputs: look}
  net:    {op: model, inputs: norm, onnx: tiny_detector.onnx, dtype: bf16, mla_tess: true}
  boxes:  {op: box_decode, inputs: net}
  draw:   {op: overlay, inputs: [photo, boxes], thickness: 3}
  result: {op: output, inputs: [draw, boxes]}
