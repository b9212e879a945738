rtspsrc location=rtsp://camera.example/main latency=100 ! rtph265depay ! h265parse ! tee name=t
t. ! queue ! splitmuxsink location=part%02d.mp4
t. ! queue ! avdec_h265 ! videorate ! video/x-raw,framerate=5/1 ! videoconvert ! videoscale
   ! video/x-raw,format=BGR,width=299,height=299 ! appsink
