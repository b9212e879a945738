neatviz: 1
name: GPU offload
description: The matrix product goes to the GPU; the sum does not.
# The matrix product is worth its copies over PCIe. The vector sum is not, so it stays on the CPU.
platform: tesla-t4
strategy: latency
stages:
  a:       {op: input, shape: [2048, 2048], dtype: float32, label: Matrix A}
  b:       {op: input, shape: [2048, 2048], dtype: float32, seed: 1, label: Matrix B}
  product: {op: matmul, inputs: [a, b], label: Product}
  x:       {op: input, shape: [16000000], dtype: float32, seed: 2, label: Vector X}
  y:       {op: input, shape: [16000000], dtype: float32, seed: 3, label: Vector Y}
  sum:     {op: vector_add, inputs: [x, y], label: Sum}
  result:  {op: output, inputs: [product, sum], label: Result}
