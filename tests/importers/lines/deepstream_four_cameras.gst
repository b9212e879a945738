gst-launch-1.0 -e nvstreammux name=mux batch-size=4 width=1920 height=1080 live-source=1 ! \
  nvinfer config-file-path=pgie.txt interval=1 ! nvtracker ll-lib-file=libtracker.so ! \
  nvmultistreamtiler rows=2 columns=2 width=1280 height=720 ! nvvideoconvert ! nvdsosd ! nvvideoconvert ! \
  'video/x-raw(memory:NVMM),format=NV12' ! nvv4l2h265enc bitrate=6000000 ! h265parse ! matroskamux ! filesink location=wall.mkv \
  uridecodebin uri=rtsp://a.example/1 ! mux.sink_0 \
  uridecodebin uri=rtsp://b.example/1 ! mux.sink_1 \
  uridecodebin uri=rtsp://c.example/1 ! mux.sink_2 \
  uridecodebin uri=rtsp://d.example/1 ! mux.sink_3
