"""Models to scores, and scores to results."""
