# The decoder's time is 1 / the rate that the board measures for that package alone (sima-neat/apps). The tasks'
# times are assumed.
neatviz: 1
name: RF-DETR large
description: Two networks with the application's own step between them, fed faster than they can go.
platform: modalix-devkit
run: {fps: 300}
stages:
  cam:       {op: rtsp, width: 1280, height: 720}
  video:     {op: send, inputs: cam}
  newest:    {op: queue, inputs: cam, policy: latest, depth: 4}
  rgb:       {op: color_convert, inputs: newest, format: rgb}
  fit:       {op: resize, inputs: rgb, width: 704, height: 704, mode: stretch}
  norm:      {op: normalize, inputs: fit, preset: imagenet}
  backbone:  {op: model, inputs: norm, preset: rf_detr_backbone, mla_tess: true}
  proposals: {op: task, inputs: [backbone.out1, backbone.out2], time_ms: {A65: 0.2}, outputs: {out: 2400}}
  decoder:   {op: model, inputs: [backbone.out0, proposals], output_shapes: [[1, 300, 4], [1, 300, 91]], dtype: bf16, mla_tess: true, time_ms: {MLA: 2.84}}
  boxes:     {op: box_decode, inputs: [decoder.out0, decoder.out1], head: detr_focal}
  results:   {op: send, inputs: boxes}
