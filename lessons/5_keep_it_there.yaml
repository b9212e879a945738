neatviz_lesson: 1
title: Keep the data on the device
question: >
  A {resident.photo.writes} photo becomes {resident.describe.writes} of descriptors, which PCA and Fisher encoding
  shrink to {resident.fisher.writes}. Which stages belong on the GPU? And if the host has the descriptors
  already, should we send them, or compute them again?
guess:
  ask: Which is faster for the descriptors?
  choices:
    Send them: stored.latency <= resident.latency
    Compute them again: stored.latency > resident.latency
answer: >
  All three: {resident.latency}, against {partly.latency} with only the descriptors there.

  Compute them again. Sending stored descriptors makes it {stored.latency}.
explanation: >
  With only the descriptors on the GPU, the largest array of all crosses the link, and the whole is
  {cpu.latency / partly.latency} times as fast as the CPU. With every stage there it is
  {cpu.latency / resident.latency} times, and only {resident.copied} crosses.

  One CPU stage in the middle brings the copies back: {middle.copied}, which take {middle.copy_time}.

  The GPU computes the descriptors in {resident.describe.time}, and copying them in takes
  {stored.describe:to_DEVICE.time}. Arithmetic can be cheaper than moving its result.

graph:
  platform: tesla-t4
  stages:
    photo:    {op: input, shape: [1024, 1024, 3], dtype: uint8}
    describe: {op: dense_descriptors, inputs: photo, bin_size: 4, step: 4, label: descriptors}
    pca:      {op: pca, inputs: describe, components: 64}
    fisher:   {op: fisher_vector, inputs: pca, gaussians: 32}
    result:   {op: output, inputs: fisher}

controls:
  components:
    label: Components that PCA keeps
    sets: stages.pca.components
    values: [16, 32, 64, 96, 128]
    start: 32
  gaussians:
    label: Gaussians in the mixture
    sets: stages.fisher.gaussians
    values: [8, 16, 32, 64, 128]
    start: 16

variants:
  cpu:      {label: All on the CPU, set: {stages.describe.pin: CPU, stages.pca.pin: CPU, stages.fisher.pin: CPU}}
  partly:   {label: Descriptors on the GPU, set: {stages.pca.pin: CPU, stages.fisher.pin: CPU}}
  middle:   {label: All but PCA on the GPU, set: {stages.pca.pin: CPU}}
  resident: {label: All on the GPU}
  stored:
    label: Stored descriptors sent to the GPU
    set: {stages.describe: {op: input, shape: [63001, 128], dtype: float32}}

pictures:
  - {show: bars, title: Time}
  - {show: bars, title: Bytes copied, figure: copied}
  - {show: route, of: [resident, middle, partly]}
  - {show: result, of: resident, set: {stages.photo.shape: [144, 192, 3]}}

claims:
  - resident.fisher.processor = 'GPU'
  - resident.latency < partly.latency
  - resident.latency < middle.latency
  - partly.latency < cpu.latency
  - middle.copied > 10 * resident.copied
  - resident.describe.writes >= resident.pca.writes
  - stored.describe.writes = resident.describe.writes
  - resident.latency < stored.latency
  - resident.describe.time < stored.describe:to_DEVICE.time
