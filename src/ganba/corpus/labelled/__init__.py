"""Recordings that the user already knows to be bona fide or spoofed."""
