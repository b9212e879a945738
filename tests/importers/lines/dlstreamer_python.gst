"v4l2src ! video/x-raw,width=640,height=480,framerate=15/1 ! videoconvert ! video/x-raw,format=BGRx ! "
"gvainference model=pose.xml ! gvapython module=count.py ! appsink"
