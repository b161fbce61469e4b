"""A bundle to decisions, without torch."""
