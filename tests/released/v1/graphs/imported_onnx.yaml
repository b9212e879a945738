neatviz: 1
name: dynamic
platform: modalix
stages:
  x: {op: input, shape: [1, 3, 24, 32], dtype: float32}
  net: {op: model, inputs: x, onnx: dynamic.onnx, dims: {height: 24, width: 32}}
  result: {op: output, inputs: net}
