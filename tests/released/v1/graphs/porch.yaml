# The porch: <b>, &, -- and "quotes" stay as typed.
neatviz: 1
name: Porch
platform: {extends: modalix, processors: {EV74: {lanes: 2}}}
run: {streams: 3, fps: 15}
stages:
  cam:    {op: camera, width: 640, height: 480, format: rgb, label: Café door}
  fit:    {op: resize, inputs: cam, width: 320, height: 320}  # letterboxed
  norm:   {op: normalize, inputs: fit}
  net:    {op: model, inputs: norm, onnx: tiny_detector.onnx, input_range: [0, 1]}
  boxes:  {op: box_decode, inputs: net, pin: A65}
  result: {op: output, inputs: boxes}
layout: {cam: [0, 40]}
