stages:
  work: {op: task, time_ms: 1}
