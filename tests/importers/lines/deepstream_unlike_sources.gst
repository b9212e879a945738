gst-launch-1.0 uridecodebin uri=file:///clips/yard.mp4 ! m.sink_0 v4l2src ! video/x-raw,width=640,height=480 ! nvvideoconvert ! “video/x-raw(memory:NVMM),format=NV12” ! m.sink_1 \
  nvstreammux name=m batch-size=2 width=1280 height=720 ! nvinfer config-file-path=pgie.txt ! nvstreamdemux name=d \
  d.src_1 ! nvdsosd ! nv3dsink d.src_0 ! fakesink
