"""Neural spoofing detectors."""
