# The networks' and the tasks' times are the application's own measurements. The cameras' size and the camera
# network's output are assumed. The six conversions to BGR, which come before what it times, are left out.
neatviz: 1
name: FlashOCC occupancy from six cameras
description: Six views are pooled into one from above, one update at a time.
platform: modalix-devkit
run: {fps: 12}
stages:
  cam1:   {op: rtsp, width: 1600, height: 900}
  cam2:   {op: rtsp, width: 1600, height: 900}
  cam3:   {op: rtsp, width: 1600, height: 900}
  cam4:   {op: rtsp, width: 1600, height: 900}
  cam5:   {op: rtsp, width: 1600, height: 900}
  cam6:   {op: rtsp, width: 1600, height: 900}
  six:    {op: task, inputs: [cam1, cam2, cam3, cam4, cam5, cam6], time_ms: {A65: 3.59}, picture: {width: 704, height: 256, format: bgr}}
  newest: {op: queue, inputs: six, policy: latest, in_flight: 1}
  norm:   {op: normalize, inputs: newest, preset: imagenet, repeat: 6}
  camera: {op: model, inputs: norm, output_shapes: [16, 44, 152], time_ms: {MLA: 1.283}, repeat: 6}
  pool:   {op: task, inputs: camera, time_ms: {A65: 11.6}, outputs: {out: 2560000}}
  copy:   {op: task, inputs: pool, time_ms: {A65: 2.97}, outputs: {out: 2560000}}
  above:  {op: model, inputs: copy, output_shapes: [200, 200, 288], time_ms: {MLA: 4.076}}
  argmax: {op: task, inputs: above, time_ms: {A65: 4.51}, outputs: {out: 640000}}
  other:  {op: task, inputs: argmax, time_ms: {A65: 9.96}, outputs: {out: 640000}}
  render: {op: task, inputs: other, time_ms: {A65: 31.86}, picture: {width: 1536, height: 864, format: bgr}}
  video:  {op: send, inputs: render, fps: 12}
