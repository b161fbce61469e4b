"""Spoofing corpora made from bona fide speech, and synthetic talkers to make them from."""
