# The example of Topcuoglu, Hariri and Wu (IEEE TPDS, 2002), with numbers from public reimplementations.
neatviz: 1
name: Ten tasks (the HEFT paper)
description: The HEFT scheduler takes 80 ms; the best plan, 73.
# The latency strategy finds the best plan, and proves it.
strategy: heft
platform:
  name: three-processors
  processors:
    P1: {memories: [m1]}
    P2: {memories: [m2]}
    P3: {memories: [m3]}
  memories: {m1: {}, m2: {}, m3: {}}
  links:
    # A megabyte takes a millisecond. Set lanes to 1 for one shared bus.
    - {name: network, between: [m1, m2, m3], gb_per_s: 1, lanes: unlimited}
stages:
  t1: {op: task, time_ms: {P1: 14, P2: 16, P3: 9}, outputs: {t2: 18000000, t3: 12000000, t4: 9000000, t5: 11000000, t6: 14000000}, label: Task 1}
  t2: {op: task, inputs: [t1.t2], time_ms: {P1: 13, P2: 19, P3: 18}, outputs: {t8: 19000000, t9: 16000000}, label: Task 2}
  t3: {op: task, inputs: [t1.t3], time_ms: {P1: 11, P2: 13, P3: 19}, outputs: {t7: 23000000}, label: Task 3}
  t4: {op: task, inputs: [t1.t4], time_ms: {P1: 13, P2: 8, P3: 17}, outputs: {t8: 27000000, t9: 23000000}, label: Task 4}
  t5: {op: task, inputs: [t1.t5], time_ms: {P1: 12, P2: 13, P3: 10}, outputs: {t9: 13000000}, label: Task 5}
  t6: {op: task, inputs: [t1.t6], time_ms: {P1: 13, P2: 16, P3: 9}, outputs: {t8: 15000000}, label: Task 6}
  t7: {op: task, inputs: [t3.t7], time_ms: {P1: 7, P2: 15, P3: 11}, outputs: {t10: 17000000}, label: Task 7}
  t8: {op: task, inputs: [t2.t8, t4.t8, t6.t8], time_ms: {P1: 5, P2: 11, P3: 14}, outputs: {t10: 11000000}, label: Task 8}
  t9: {op: task, inputs: [t2.t9, t4.t9, t5.t9], time_ms: {P1: 18, P2: 12, P3: 20}, outputs: {t10: 13000000}, label: Task 9}
  t10: {op: task, inputs: [t7.t10, t8.t10, t9.t10], time_ms: {P1: 21, P2: 7, P3: 16}, label: Task 10}
