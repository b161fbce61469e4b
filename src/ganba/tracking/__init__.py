"""MLflow runs, the model registry and the Optuna search."""
