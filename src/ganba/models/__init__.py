"""Detectors and speaker models. Each takes audio, and owns its front end."""
