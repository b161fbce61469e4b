"""Countermeasures without neural networks: GMMs, SVMs, boosting and fusion."""
