gst-launch-1.0 alsasrc ! audio/x-raw,rate=48000,channels=1 ! audioconvert ! audioresample ! audio/x-raw,rate=8000 ! mulawenc ! rtppcmupay ! udpsink host=phone.example port=5004
