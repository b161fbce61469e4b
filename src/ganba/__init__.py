"""Measure how adversarial examples fool a voice biometric system, harden its spoofing detector, and ship it."""

import os

# Voice data is biometric. These libraries read their switches when first imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")

SAMPLE_RATE = 16_000
