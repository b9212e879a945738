gst-launch-1.0 nvarguscamerasrc ! video/x-raw\(memory:NVMM\),width=\(int\)1920,height=\(int\)1080,format=\(string\)NV12,framerate=\(fraction\)30/1 \
  ! mux.sink_0 nvstreammux name=mux batch-size=1 width=1920 height=1080 ! nvinfer name=cars config-file-path=cars.txt ! nvtracker \
  ! nvinfer name=colour config-file-path=colour.txt process-mode=2 ! nvdsanalytics config-file=lines.txt ! nvmsgconv ! nvmsgbroker topic=cars
