#!/bin/sh
# Streams a webcam.
WIDTH=1280
export HEIGHT="720"
gst-launch-1.0 v4l2src device=$DEVICE ! image/jpeg,width=$WIDTH,height=${HEIGHT},framerate=${FPS:-15}/1 ! jpegdec \
  ! videoflip method=clockwise ! videoconvert ! openh264enc bitrate=1500000 ! rtph264pay ! udpsink host=$HOST 2>&1 | tee log
