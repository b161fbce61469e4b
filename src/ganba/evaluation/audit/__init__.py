"""What an informed adversary can do to a system, and what harmless changes cost its users."""
