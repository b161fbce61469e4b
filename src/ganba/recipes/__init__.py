"""What the training loop optimises for each model, attack and defence."""
