"""Spoofs from pretrained neural models: copies of the corpus's own clips, and text to speech."""
