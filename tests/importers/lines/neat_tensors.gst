appsrc caps="video/x-raw,format=RGB,width=640,height=480" ! neatprocesscvu ! neatprocessmla ! neatdetess ! neatdequant ! appsink
