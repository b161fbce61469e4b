"""The detection error trade-off plot."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ganba.metrics.curves import ErrorCurve, Floats

_TICKS_PERCENT = (0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99)
# Rates of 0 and 1 lie at infinity. They are drawn on the frame, so that perfect and broken systems still show.
_EDGE = 0.0003
_COLOURS = 10
_DASHES = ("-", "--", ":", "-.")


def det_figure(curves: Mapping[str, ErrorCurve]) -> Figure:
    """Misses against false accepts on normal-deviate axes, with a dot at each curve's EER."""
    figure = Figure(figsize=(8.5, 5.5), layout="constrained")
    axes = figure.add_subplot()
    top = 0.6 if all(curve.eer < 40 for curve in curves.values()) else 1 - _EDGE
    limits = _deviates([_EDGE, top]) + np.array([-0.05, 0.05])
    axes.plot(limits, limits, color="0.75", linewidth=0.8)
    handles = []
    for number, curve in enumerate(curves.values()):
        colour, dashes = f"C{number % _COLOURS}", _DASHES[number // _COLOURS % len(_DASHES)]
        points = _deviates([curve.false_accept, curve.miss])
        # Points closer than a pixel only make the file larger.
        visible = np.append(True, np.diff(points.round(2)).any(axis=0))
        handles += axes.plot(*points[:, visible], color=colour, linestyle=dashes, linewidth=1.4)
        axes.plot(*points[:, curve.equal_error_index], "o", color=colour, markersize=4)
    ticks, tick_labels = _deviates(np.array(_TICKS_PERCENT) / 100), [f"{tick:g}" for tick in _TICKS_PERCENT]
    axes.set_xticks(ticks, tick_labels, fontsize="small")
    axes.set_yticks(ticks, tick_labels, fontsize="small")
    axes.set(xlim=limits, ylim=limits, xlabel="False accepts (%)", ylabel="Misses (%)", aspect="equal")
    axes.grid(color="0.92")
    labels = [f"{name} (EER {curve.eer:.2f} %)" for name, curve in curves.items()]
    if labels:
        legend = figure.legend(handles, labels, loc="outside right upper", fontsize="small", frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _deviates(rates: ArrayLike) -> Floats:
    return np.vectorize(NormalDist().inv_cdf)(np.clip(rates, _EDGE, 1 - _EDGE))
