neatviz_lesson: 1
title: Queues and dropped frames
question: >
  A camera sends 30 frames a second, one every 33 ms. The detector needs {work} ms for each. Frames wait their turn,
  and none is thrown away. After ten seconds of video, how late is the result?
guess: {ask: How long after its frame?, number: wait.age}
answer: >
  {wait.age}{wait.delivered < 29.9 ? , and growing | , since the detector keeps up}.

  Keeping only the latest frame drops {latest.dropped} of them, and no result takes over {latest.age}. Either way,
  {latest.delivered} come out.
explanation: >
  A queue holds frames until a stage is ready for them. It smooths a burst, but it makes no stage faster.
  {wait.delivered < 29.9 ? Here more frames arrive than can leave, so they must be late, or be lost. | Here each frame is
  done before the next arrives, so no queue fills. Slow the detector past 33 ms.}

  With room for {depth} before each stage, and new frames dropped when that is full, {full.dropped} are lost in this run, and
  a result takes up to {full.age}. Once queues are full, deeper ones only add to the wait.

  To record video, wait, and lose nothing. To steer by it, keep the latest frame: an old answer is a wrong one.

graph:
  platform: modalix
  run: {frames: 300}
  stages:
    cam:    {op: camera, width: 640, height: 480, fps: 30}
    detect: {op: task, inputs: cam, pin: MLA, time_ms: 50, outputs: {boxes: 2400}}
    result: {op: output, inputs: detect}

controls:
  work:
    label: The detector's time, in ms
    sets: stages.detect.time_ms
    values: [20, 30, 40, 50, 75, 100]
    start: 50
  depth:
    label: Frames that a queue holds
    sets: run.queue_depth
    values: [1, 2, 4, 8]
    start: 4
    only: [wait, full]

variants:
  wait: {label: Every frame waits}
  full: {label: Drop when full, set: {run.overflow: drop_incoming}}
  latest:
    label: Keep the latest
    set:
      stages.newest: {op: queue, inputs: cam, policy: latest, in_flight: 1}
      stages.detect.inputs: newest

pictures:
  - {show: play}
  - {show: frames, title: Each frame}
  - {show: bars, title: Dropped, figure: dropped}
  - {show: bars, title: Rate, figure: delivered}
  - {show: bars, title: Lateness, figure: age}

claims:
  - wait.dropped = 0
  - wait.age = work when work <= 30
  - latest.dropped = 0 when work <= 30
  - wait.age > full.age when work >= 40
  - full.age > latest.age when work >= 40
  - latest.dropped > 0 when work >= 40
  - latest.age <= work + 34
  - latest.delivered / wait.delivered > 0.99
  - latest.delivered / wait.delivered < 1.01
