neatviz_lesson: 1
title: Meet the chip
question: >
  This chip has several processors, each good at one kind of work. A camera's frame is shrunk, a neural network
  looks for objects in it, and its output becomes boxes. How much of that time is the network's?
guess: {ask: The network's share of the time, number: shared_out.net.share}
answer: >
  {shared_out.net.share < 0.5 ? Only | About} {shared_out.net.share}: {shared_out.net.time} of {shared_out.latency}.
  Preparing the picture takes {shared_out.rgb.time}, and making boxes {shared_out.boxes.time}.

  With those two on the CPU, a frame takes {on_cpu.latency}.
explanation: >
  The CPU (A65) runs the application, and can do almost anything, slowly. The vision processor (EV74) does the same
  thing to many pixels at once. The neural accelerator (MLA) runs networks, and nothing else.

  A processor can read only the memories that it is joined to. Choosing a processor for each stage, and a memory
  for each result, is called planning, and the outcome is a route.

  The accelerator is so fast that the work around it matters. Leave that to the CPU, and the network's share
  falls to {on_cpu.net.share}: the frame takes {on_cpu.latency / shared_out.latency} times as long, with the same
  accelerator.

graph:
  platform: modalix
  run: {frames: 12}
  stages:
    cam:    {op: camera, width: 1920, height: 1080, format: nv12, fps: 30, label: camera}
    rgb:    {op: color_convert, inputs: cam, label: colour}
    fit:    {op: resize, inputs: rgb, width: 640, height: 640, label: shrink}
    norm:   {op: normalize, inputs: fit, label: scale}
    net:    {op: model, inputs: norm, preset: yolov8n, label: network}
    boxes:  {op: box_decode, inputs: net, label: boxes}
    result: {op: output, inputs: boxes, label: result}

controls:
  network:
    label: The network, from small to large
    sets: stages.net.preset
    values: [yolov8n, yolov8m, yolov8x]

variants:
  shared_out: {label: Each stage where it suits}
  on_cpu:
    label: Pictures and boxes on the CPU
    set: {stages.rgb.pin: A65, stages.fit.pin: A65, stages.norm.pin: A65, stages.boxes.pin: A65}

pictures:
  - {show: chip}
  - {show: bars, title: Time}
  - {show: route}

claims:
  - shared_out.rgb.processor = 'EV74'
  - shared_out.net.processor = 'MLA'
  - on_cpu.rgb.processor = 'A65'
  - on_cpu.net.time = shared_out.net.time
  - on_cpu.latency > 3 * shared_out.latency
  - shared_out.net.share < 0.5 when network = 'yolov8n'
