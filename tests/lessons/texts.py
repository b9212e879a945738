"""A small lesson for tests to change."""

SMALL = """\
neatviz_lesson: 1
title: Adding
question: >
  Is adding {size} values faster on the GPU?
answer: >
  {gpu.latency < cpu.latency ? Yes | No}, it takes

  {gpu.latency} and copies {gpu.copied}.
graph:
  platform: tesla-t4
  stages:
    a:   {op: input, shape: [1000], dtype: float32}
    sum: {op: vector_add, inputs: [a, a]}
    out: {op: output, inputs: sum}
controls:
  size:
    label: Values
    sets: stages.a.shape.0
    values: [1000, 1000000, 4000000]
    start: 1000000
variants:
  cpu: {label: On the CPU, set: {stages.sum.pin: CPU}}
  gpu: {label: On the GPU, set: {stages.sum.pin: GPU}}
pictures:
  - bars
  - {show: sweep}
claims:
  - gpu.latency > cpu.latency
  - gpu.copied = 8 * size
"""


def changed(old, new):
    assert SMALL.count(old) == 1
    return SMALL.replace(old, new)
