# Rates in `runs` are billions of operations a second.
name: cpu
about: One eight-core desktop CPU, with no accelerator and nothing to copy.

processors:
  CPU:
    about: Eight cores, all working on one step at a time.
    memories: [RAM]
    weights_in: RAM
    gb_per_s: 30
    overlaps: true
    overhead_ms: 0.002
    watts: 65
    runs:
      application: free
      capture: free
      view: free
      task: free
      io: 5
      decode: 1
      encode: 0.25
      picture: 40
      quantize: 10
      dequantize: 10
      tessellate: 10
      detessellate: 10
      network: 250
      boxes: 4
      glue: 3
      audio: 10
      compute: 40
      matmul: 400
      half_matmul: 400

memories:
  RAM: {about: Main memory., capacity_bytes: 32000000000, gb_per_s: 51.2}

sources:
  memories.RAM.gb_per_s: "assumed: two channels of DDR4-3200."
  "*": "assumed: typical of an eight-core CPU with AVX2. It is not this computer."
