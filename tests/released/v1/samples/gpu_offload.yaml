neatviz: 1
name: GPU offload
description: A matrix product is worth its copies over PCIe. The latency strategy keeps the vector addition at home.
platform: tesla-t4
strategy: latency
stages:
  a:       {op: input, shape: [2048, 2048], dtype: float32}
  b:       {op: input, shape: [2048, 2048], dtype: float32, seed: 1}
  product: {op: matmul, inputs: [a, b]}
  x:       {op: input, shape: [16000000], dtype: float32, seed: 2}
  y:       {op: input, shape: [16000000], dtype: float32, seed: 3}
  sum:     {op: vector_add, inputs: [x, y]}
  result:  {op: output, inputs: [product, sum]}
