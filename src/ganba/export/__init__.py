"""Networks to an ONNX bundle."""
