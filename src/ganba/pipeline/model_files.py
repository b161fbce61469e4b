"""A trained model's folder holds its weights, and its output for each held-out row of the corpus."""

PAD_WEIGHTS, PAD_SCORES = "pad.safetensors", "scores.npy"
ASV_WEIGHTS, EMBEDDINGS = "asv.safetensors", "embeddings.npy"
