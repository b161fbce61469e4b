"""Error rates, detection costs and the score files that they are computed from. Never imports torch."""
