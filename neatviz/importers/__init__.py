"""Other tools' files to a Graph: ONNX models, MPK contracts and archives, launch lines and exported figures."""
