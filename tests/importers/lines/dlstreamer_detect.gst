gst-launch-1.0 filesrc location=${VIDEO} ! decodebin3 ! gvadetect model=models/FP16/yolo11s.xml device=GPU ! queue ! gvawatermark ! videoconvert ! gvafpscounter ! autovideosink sync=false
