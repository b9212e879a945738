gst-launch-1.0 filesrc location=road.mp4 ! qtdemux ! h264parse ! neatdecoder ! 'video/x-raw,width=1280,height=720' ! tee name=frames \
  frames. ! queue leaky=2 max-size-buffers=1 ! neatprocesscvu ! neatprocessmla ! queue ! neatobjectdecode ! render. \
  frames. ! queue ! render. \
  neatrender name=render ! neatencoder enc-bitrate=3000 ! h264parse ! rtph264pay ! udpsink host=viewer.example port=9000
