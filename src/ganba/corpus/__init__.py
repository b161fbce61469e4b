"""Readers for the corpus layouts, and the manifest and packed store that they are ingested into."""
