# LightStereo-S has its nominal size. The tasks' times, and the one pair in flight, are assumed.
neatviz: 1
name: Stereo depth in int8
description: Two views side by side give a depth map, which is sent beside the left view.
platform: modalix-devkit
run: {fps: 30}
stages:
  left:    {op: rtsp, width: 960, height: 540}
  right:   {op: rtsp, width: 960, height: 540}
  pair:    {op: task, inputs: [left, right], time_ms: {A65: 1}, picture: {width: 1920, height: 540, format: nv12}}
  newest:  {op: queue, inputs: pair, policy: latest, in_flight: 1}
  rgb:     {op: color_convert, inputs: newest, format: rgb}
  norm:    {op: normalize, inputs: rgb, preset: imagenet}
  depth:   {op: model, inputs: norm, gmacs: 22.7, params_m: 3.44, output_shapes: [540, 960, 1], dtype: int8}
  colours: {op: task, inputs: [newest, depth], time_ms: {A65: 10}, picture: {width: 1920, height: 540, format: nv12}}
  video:   {op: send, inputs: colours}
