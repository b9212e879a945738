gst-launch-1.0 urisourcebin uri=rtsp://door.example/live ! decodebin ! vapostproc ! "video/x-raw(memory:VAMemory),width=1280,height=720" ! \
  gvadetect model=$DETECTOR inference-interval=3 ! queue ! gvatrack tracking-type=short-term-imageless ! \
  gvaclassify model=$CLASSIFIER ! queue ! gvametaconvert ! gvametapublish method=mqtt ! fakesink
