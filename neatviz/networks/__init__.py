"""Read, measure, split and run an ONNX model."""
