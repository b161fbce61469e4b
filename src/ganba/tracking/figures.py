"""The figures that evaluations' and audits' runs carry."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ganba.evaluation.results import Result
from ganba.evaluation.scoreboard import Scored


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


def robustness_figure(results: Sequence[Result]) -> Figure:
    """The PAD's EER as the budget grows, for each attack that has one."""
    figure = Figure(figsize=(6, 3.4))
    axes = figure.add_axes((0.11, 0.15, 0.86, 0.8))
    for attack in dict.fromkeys(result.labels.attack for result in results if result.labels.epsilon):
        points = sorted((r.labels.epsilon or 0, r.figures["eer_pad"]) for r in results if r.labels.attack == attack)
        axes.plot(*zip(*points, strict=True), marker="o", label=attack)
    axes.set(xscale="log", ylim=(-3, 103), xlabel="budget: log power, dB or share of RMS", ylabel="PAD EER, %")
    axes.legend(fontsize="small")
    return figure
