extends: modalix
name: changed
processors:
  EV74: {runs: {boxes: null}}  # so the A65 decodes boxes
  APU: null
prefer: {boxes: null, audio: null}
memories:
  MLASHM: {capacity_bytes: 100000}  # so a model's input spills
links:
  A65 copy: {gb_per_s: 1, latency_ms: 2}
