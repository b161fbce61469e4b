"""The figure that an evaluation's run carries."""

import numpy as np
from matplotlib.figure import Figure

from ganba.evaluation.tandem import Scored


def score_figure(scored: Scored, before: Scored | None, threshold: float) -> Figure:
    """The PAD's scores by class. `before` has the same spoofs, unchanged."""
    classes = {"bona fide": scored.bonafide, "spoof": (before or scored).spoof}
    if before:
        classes["spoof, changed"] = scored.spoof
    figure = Figure(figsize=(6, 3.4))
    axes = figure.add_axes((0.1, 0.15, 0.87, 0.8))
    edges = np.histogram_bin_edges(np.concatenate(list(classes.values())).astype(float), 60)
    for name, scores in classes.items():
        axes.stairs(np.histogram(scores, edges)[0] / len(scores), edges, fill=True, alpha=0.55, label=name)
    axes.axvline(threshold, color="black", linestyle="--", label="deployed threshold")
    axes.set(xlabel="PAD score", ylabel="share of clips")
    axes.legend(loc="upper right")
    return figure
