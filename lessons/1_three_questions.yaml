neatviz_lesson: 1
title: The planner's three questions
question: >
  A frame passes through three processors on its way to a list of boxes. How many times must it be copied?
guess: {ask: How many copies?, number: shared.copies}
answer: >
  Never. Each processor reads what the last one wrote, where it lies, and a frame takes {shared.latency}.

  With a separate memory for each, {separate.copies} copies move {separate.copied}, and it takes {separate.latency}.
explanation: >
  The planner asks three things of each stage. Which processors can run it? Which way moves the least data?
  Can it share a memory segment with its neighbours?

  Here the camera writes where the vision processor (EV74) reads, and the EV74 writes where the neural
  accelerator (MLA) reads. Against the imagined chip with separate memories, that saves
  {separate.latency - shared.latency} a frame with no change to the arithmetic.

  A picture that the application holds in its ordinary memory is out of the EV74's reach, so it costs one copy
  of {pushed.copied}.

graph:
  platform: modalix
  stages:
    cam:    {op: camera, width: 1920, height: 1080, format: rgb}
    fit:    {op: resize, inputs: cam, width: 640, height: 640}
    norm:   {op: normalize, inputs: fit}
    net:    {op: model, inputs: norm, preset: yolov8n}
    boxes:  {op: box_decode, inputs: net}
    result: {op: output, inputs: boxes}

controls:
  side:
    label: Side of the network's input, in pixels
    sets: [stages.fit.width, stages.fit.height]
    values: [256, 320, 416, 512, 640]
    start: 640

variants:
  shared: {label: Shared memory}
  pushed:
    label: Frame in ordinary memory
    set: {platform.lands_in.capture: HOST}
  separate:
    label: Separate memories
    set:
      platform.lands_in.capture: HOST
      platform.processors.A65.memories: [HOST]
      platform.processors.EV74.memories: [DRAM]
      platform.processors.MLA.memories: [MLASHM]
      platform.processors.MLA.weights_in: null
      platform.memories.MLASHM.capacity_bytes: null
      platform.links.0: {name: Copy engine, between: [HOST, DRAM, MLASHM], by: null}

pictures:
  - {show: bars, title: Time}
  - {show: questions, title: Three questions}
  - {show: route, of: [shared, pushed]}

claims:
  - shared.copied = 0
  - shared.fit.policy = 'shared'
  - shared.fit.processor = 'EV74'
  - shared.net.processor = 'MLA'
  - pushed.copies = 1
  - shared.latency < pushed.latency
  - pushed.latency < separate.latency
  - separate.work_time = shared.work_time
