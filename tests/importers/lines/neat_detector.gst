rtspsrc location=rtsp://camera.example/1 latency=200 ! rtph264depay ! h264parse ! neatdecoder
  ! video/x-raw,format=NV12,width=1280,height=720,framerate=25/1 ! neatprocesscvu name=preproc
  ! neatprocessmla name=mla config=yolo_v8s/0_process_mla.json ! neatboxdecode ! appsink
