"""Other tools' files to a Graph: ONNX models, MPK contracts and archives, and exported figures."""
