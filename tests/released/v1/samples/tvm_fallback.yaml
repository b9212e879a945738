neatviz: 1
name: TVM fallback
description: One operator that the MLA lacks splits a model into MLA, TVM and MLA, with conversions at each crossing.
platform: modalix
stages:
  cam:    {op: camera, width: 640, height: 480, format: rgb}
  fit:    {op: resize, inputs: cam, width: 96, height: 96}
  norm:   {op: normalize, inputs: fit}
  net:    {op: model, inputs: norm, onnx: split_net.onnx, input_range: [0, 1]}
  best:   {op: top_k, inputs: net, k: 3}
  result: {op: output, inputs: best}
