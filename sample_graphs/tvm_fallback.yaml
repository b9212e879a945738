neatviz: 1
name: Fall back to the CPU
description: One unsupported operator splits a model in three.
# The MLA lacks the operator, so TVM's kernels run it on the CPU, with conversions at each crossing.
platform: modalix
stages:
  cam:    {op: camera, width: 640, height: 480, format: rgb, label: Camera}
  fit:    {op: resize, inputs: cam, width: 96, height: 96, label: Resize}
  norm:   {op: normalize, inputs: fit, label: Normalise}
  net:    {op: model, inputs: norm, onnx: split_net.onnx, input_range: [0, 1], label: Classifier}
  best:   {op: top_k, inputs: net, k: 3, label: Best classes}
  result: {op: output, inputs: best, label: Result}
