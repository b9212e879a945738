# The application copies each frame to the host and back, in the times that its author reports (1.5 and 1.9 ms).
# YOLOX-s has its nominal size, and the 20 masks are assumed.
neatviz: 1
name: Four models, drawn and re-encoded, one frame at a time
description: Four cameras, each with a model of its own.
platform: modalix-devkit
run: {fps: 59.94}
stages:
  cam1:    {op: rtsp, width: 1280, height: 720}
  newest1: {op: queue, inputs: cam1, policy: latest, in_flight: 1}
  copy1:   {op: task, inputs: newest1, time_ms: {A65: 3.4}, picture: {width: 1280, height: 720, format: nv12}}
  rgb1:    {op: color_convert, inputs: copy1, format: rgb}
  fit1:    {op: resize, inputs: rgb1, width: 640, height: 640}
  norm1:   {op: normalize, inputs: fit1, preset: coco_yolo}
  net1:    {op: model, inputs: norm1, preset: yolo11s}
  boxes1:  {op: box_decode, inputs: net1}
  draw1:   {op: overlay, inputs: [newest1, boxes1]}
  video1:  {op: send, inputs: draw1, fps: 59.94}
  cam2:    {op: rtsp, width: 1280, height: 720}
  newest2: {op: queue, inputs: cam2, policy: latest, in_flight: 1}
  copy2:   {op: task, inputs: newest2, time_ms: {A65: 3.4}, picture: {width: 1280, height: 720, format: nv12}}
  rgb2:    {op: color_convert, inputs: copy2, format: rgb}
  fit2:    {op: resize, inputs: rgb2, width: 640, height: 640}
  norm2:   {op: normalize, inputs: fit2, preset: coco_yolo}
  net2:    {op: model, inputs: norm2, preset: yolo11s_seg}
  boxes2:  {op: box_decode, inputs: net2, masks: true, top_k: 20}
  draw2:   {op: overlay, inputs: [newest2, boxes2]}
  video2:  {op: send, inputs: draw2, fps: 59.94}
  cam3:    {op: rtsp, width: 1280, height: 720}
  newest3: {op: queue, inputs: cam3, policy: latest, in_flight: 1}
  copy3:   {op: task, inputs: newest3, time_ms: {A65: 3.4}, picture: {width: 1280, height: 720, format: nv12}}
  rgb3:    {op: color_convert, inputs: copy3, format: rgb}
  fit3:    {op: resize, inputs: rgb3, width: 640, height: 640}
  norm3:   {op: normalize, inputs: fit3, preset: coco_yolo}
  net3:    {op: model, inputs: norm3, preset: yolo26s_pose}
  boxes3:  {op: box_decode, inputs: net3}
  draw3:   {op: overlay, inputs: [newest3, boxes3]}
  video3:  {op: send, inputs: draw3, fps: 59.94}
  cam4:    {op: rtsp, width: 1280, height: 720}
  newest4: {op: queue, inputs: cam4, policy: latest, in_flight: 1}
  copy4:   {op: task, inputs: newest4, time_ms: {A65: 3.4}, picture: {width: 1280, height: 720, format: nv12}}
  rgb4:    {op: color_convert, inputs: copy4, format: rgb}
  fit4:    {op: resize, inputs: rgb4, width: 640, height: 640}
  norm4:   {op: normalize, inputs: fit4, preset: coco_yolo}
  net4:    {op: model, inputs: norm4, gmacs: 13.4, params_m: 9, output_shapes: [[80, 80, 85], [40, 40, 85], [20, 20, 85]]}
  boxes4:  {op: box_decode, inputs: net4}
  draw4:   {op: overlay, inputs: [newest4, boxes4]}
  video4:  {op: send, inputs: draw4, fps: 59.94}
