neatviz_lesson: 1
title: Shared memory or a card?
question: >
  A phone's GPU shares the CPU's memory. A server's card has far more arithmetic, but sits behind PCIe.
  Which finishes first on two 2,048×2,048 arrays, and which uses less energy?
guess:
  ask: Which finishes first?
  choices:
    The phone: mali.latency < t4.latency
    The card: mali.latency >= t4.latency
answer: >
  The {mali.latency < t4.latency ? phone | card} finishes first. The phone's Mali takes {mali.latency}, and the card,
  a T4, takes {t4.latency}.

  The {mali.energy < t4.energy ? phone | card} uses less energy. The Mali takes about {mali.energy}, and the T4
  about {t4.energy}.
explanation: >
  The Mali copies nothing, and works for {mali.work.time}. The T4 works for {t4.work.time}, and copies for
  {t4.copy_time}; the C870 of 2007 copies for {c870.copy_time}.

  {job = 'vector_add' ? Addition is all memory traffic, so the phone's short path to the data wins, given enough
  shader cores. More of them help only until they fill the memory bus. | A product has enough arithmetic to repay the copies,
  and every added shader core helps the phone.}

  Energy is a rough estimate: busy time by rated power, plus the link. Idle power is left out, which flatters
  the cards and their hosts.

graph:
  platform: mali-t880
  stages:
    a:      {op: input, shape: [2048, 2048], dtype: float32}
    b:      {op: input, shape: [2048, 2048], dtype: float32, seed: 1}
    work:   {op: vector_add, inputs: [a, b], pin: GPU}
    result: {op: output, inputs: work}

controls:
  cores:
    label: The Mali's shader cores
    sets: platform.processors.GPU.gpu.compute_units
    values: [1, 2, 3, 4, 6, 8, 12, 16]
    start: 12
    only: mali
  job:
    label: The job
    sets: stages.work.op
    values: [vector_add, matmul]

variants:
  mali: {label: "Mali-T880, shared memory"}
  t4:   {label: "Tesla T4, on a card", platform: tesla-t4}
  c870: {label: "Tesla C870, on a card", platform: tesla-c870}

pictures:
  - {show: bars, title: Time}
  - {show: bars, title: Energy, figure: energy, of: [mali, t4]}
  - {show: sweep, title: By cores}
  - {show: route}
  - {show: ladder, title: Memories, of: [mali, t4]}
  - {show: occupancy, title: Threads, of: [mali, t4]}
  - {show: platforms, title: All chips, of: mali}
  - {show: setting, of: [mali, t4, c870], before_answer: true}

claims:
  - mali.copied = 0
  - t4.work.time < mali.work.time
  - mali.energy < t4.energy when job = 'vector_add'
  - t4.copy_time > 10 * t4.work.time when job = 'vector_add'
  - t4.latency < mali.latency when job = 'matmul'
