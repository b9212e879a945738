# my-chip.yaml
name: my-chip
processors:
  CPU:
    memories: [main]
    lanes: 4
    runs: {application: free, capture: free, view: free, picture: 1, boxes: 1, glue: 1, network: 20}
  NPU:
    memories: [local]
    dispatch_ms: 0.2
    runs: {int8_network: 4000, quantize: 8, dequantize: 8, tessellate: 8, detessellate: 8}
memories:
  main: {gb_per_s: 25}
  local: {capacity_bytes: 16000000}
links:
  - {name: DMA, between: [main, local], gb_per_s: 4, latency_ms: 0.02}
sources:
  "*": "assumed: a sketch."
