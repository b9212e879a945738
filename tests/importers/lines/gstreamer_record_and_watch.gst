GST_DEBUG=3 gst-launch-1.0 -e videotestsrc is-live=true \
  ! "video/x-raw, format=I420, width=1280, height=720, framerate=25/1" ! tee name=t \
  t. ! queue ! x264enc bitrate=2500 tune=zerolatency ! h264parse ! mp4mux ! filesink location="my clip.mp4" \
  t. ! queue leaky=downstream max-size-buffers=2 ! videoscale ! video/x-raw,width=640,height=360 ! fakesink
