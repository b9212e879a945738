gst-launch-1.0.exe compositor name=mix sink_1::xpos=1280 ! videoconvert ! d3d11videosink ^
  videotestsrc ! video/x-raw,width=1280,height=720 ! mix.sink_0 ^
  videotestsrc pattern=ball ! video/x-raw,width=320,height=240 ! clockoverlay ! mix.sink_1
