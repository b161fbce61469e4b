"""The report's figures. None uses pyplot, so none needs a display."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.mlab import specgram
from matplotlib.ticker import MaxNLocator, NullLocator

from ganba import SAMPLE_RATE
from ganba.report import names
from ganba.report.evidence import Search
from ganba.report.outcomes import Outcome

Series = Mapping[str, Sequence[Outcome]]

WIDTH = 10
_MARKERS = "os^Dv<>P"
# The spectrogram's hop, and its top frequency.
_FRAME_SECONDS, _KILOHERTZ = 0.01, 8


def sweep_chart(panels: Sequence[tuple[str, str, Series]], levels: Mapping[str, Outcome]) -> Figure:
    """A panel is its title, a figure and curves of that over ε. `levels` have no ε, and are drawn flat."""
    figure, row = _panels(len(panels))
    styles = list(dict.fromkeys([*(label for _, _, curves in panels for label in curves), *levels]))
    for axes, (title, name, curves) in zip(row, panels, strict=True):
        for label, outcomes in curves.items():
            points, style = sorted(outcomes, key=lambda outcome: outcome.labels.epsilon or 0), styles.index(label)
            epsilons, colour = [point.labels.epsilon or 0 for point in points], f"C{style}"
            # Hollow markers, so that curves which coincide both show.
            line, values = f"-{_MARKERS[style % len(_MARKERS)]}", [point.mean(name) for point in points]
            axes.plot(epsilons, values, line, color=colour, fillstyle="none", markersize=7, label=label)
            low, high = np.transpose([point.interval(name) for point in points])
            axes.fill_between(epsilons, low, high, color=colour, alpha=0.12, linewidth=0)
        for label, outcome in levels.items():
            axes.axhline(outcome.mean(name), color=f"C{styles.index(label)}", linestyle="--", label=label)
        if swept := sorted({point.labels.epsilon or 0 for points in curves.values() for point in points}):
            axes.set(xscale="log", xlabel="ε")
            _plain_ticks(axes.xaxis, swept)
        else:
            axes.set_xticks([])
        axes.set(title=title, ylabel=f"{names.HEADINGS[name]} (%)")
        axes.set_ylim(0, min(1.05 * max(axes.get_ylim()[1], 1), 104))
    _legend(figure)
    return figure


def bar_chart(groups: Sequence[str], series: Series, figures: Sequence[str], level: Outcome | None) -> Figure:
    """Each series has an outcome for every group. `level` is the unattacked system."""
    figure, row = _panels(len(figures))
    width = 0.8 / len(series)
    for axes, name in zip(row, figures, strict=True):
        for number, (label, outcomes) in enumerate(series.items()):
            places = np.arange(len(groups)) - 0.4 + (number + 0.5) * width
            axes.bar(places, [outcome.mean(name) for outcome in outcomes], 0.92 * width, label=label)
            axes.vlines(places, *np.transpose([outcome.interval(name) for outcome in outcomes]), color="0.15")
        if level:
            axes.axhline(level.mean(name), color="0.3", linestyle="--", label=names.attack(level.labels.attack))
        axes.set_xticks(range(len(groups)), groups)
        axes.set(xlabel="Student", ylabel=f"{names.HEADINGS[name]} (%)")
    _legend(figure)
    return figure


def spectrogram_chart(bonafide: np.ndarray, spoof: np.ndarray, attacked: Mapping[str, np.ndarray]) -> Figure:
    """Arrays are [frames, bins]. Spectrograms share one colour scale, and each perturbation has its own."""
    figure = Figure(figsize=(WIDTH, 2.1 * (1 + len(attacked))), layout="constrained")
    grid = figure.subplots(1 + len(attacked), 2, sharey=True, squeeze=False)
    low, high = np.percentile(np.concatenate([bonafide, spoof]), [1, 100])

    def draw(axes: Axes, title: str, values: np.ndarray, colours: str, limits: tuple[float, float]) -> None:
        extent = (0, len(values) * _FRAME_SECONDS, 0, _KILOHERTZ)
        image = axes.imshow(values.T, colours, origin="lower", aspect="auto", extent=extent, interpolation="nearest")
        image.set_clim(*limits)
        axes.set_title(title, fontsize="medium")
        figure.colorbar(image, ax=axes, pad=0.01)

    draw(grid[0, 0], "Spoof", spoof, "magma", (low, high))
    draw(grid[0, 1], "Bona fide", bonafide, "magma", (low, high))
    for (left, right), (label, values) in zip(grid[1:], attacked.items(), strict=True):
        change = values - spoof
        reach, size = float(np.abs(change).max()) or 1.0, np.sqrt(np.mean(change**2))
        draw(left, f"Spoof after {label}", values, "magma", (low, high))
        draw(right, f"Its perturbation (RMS {size:.3g})", change, "RdBu_r", (-reach, reach))
    figure.supxlabel("Time (s)", fontsize="medium")
    figure.supylabel("Frequency (kHz)", fontsize="medium")
    return figure


def sound_chart(before: np.ndarray, attacked: Mapping[str, np.ndarray]) -> Figure:
    """Waveforms of one length."""
    figure = Figure(figsize=(WIDTH, 1.9 * (1 + len(attacked))), layout="constrained")
    grid = figure.subplots(1 + len(attacked), 2, sharex=True, sharey=True, squeeze=False)
    grid[0, 1].remove()
    panels = [(grid[0, 0], "Before", before)]
    for (left, right), (name, after) in zip(grid[1:], attacked.items(), strict=True):
        panels += [(left, f"After {name}", after), (right, "Its change", after - before)]
    levels = [10 * np.log10(np.add(specgram(waveform, 512, noverlap=352)[0], 1e-12)) for _, _, waveform in panels]
    top, extent = levels[0].max(), (0, len(before) / SAMPLE_RATE, 0, _KILOHERTZ)
    for (axes, title, _), decibels in zip(panels, levels, strict=True):
        image = axes.imshow(decibels - top, "magma", origin="lower", aspect="auto", extent=extent, vmin=-80, vmax=0)
        axes.set_title(title, fontsize="medium")
    figure.colorbar(image, ax=grid[1:, 1], pad=0.01)
    figure.supxlabel("Time (s)", fontsize="medium")
    figure.supylabel("Frequency (kHz)", fontsize="medium")
    return figure


def search_chart(searches: Sequence[Search]) -> Figure:
    """One study, on each seed: its history, and the score against each parameter."""
    parameters = list(searches[0].best)
    figure, row = _panels(1 + len(parameters), height=3.1)
    for number, search in enumerate(searches):
        scores, pruned = np.array([t.score for t in search.trials]), np.array([t.pruned for t in search.trials])
        places = [np.arange(len(scores)), *(np.array([t.values[name] for t in search.trials]) for name in parameters)]
        for axes, place in zip(row, places, strict=True):
            axes.plot(place[~pruned], scores[~pruned], "o", color=f"C{number}", label=f"Seed {search.seed}")
            if pruned.any():
                axes.plot(place[pruned], scores[pruned], "x", color=f"C{number}", label=f"Seed {search.seed}, pruned")
            axes.set_ylim(-4, 104)
    row[0].set_xlabel("Trial")
    row[0].set_ylabel(f"{names.HEADINGS.get(searches[0].metric, searches[0].metric)} (%)", parse_math=False)
    row[0].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for axes, name in zip(row[1:], parameters, strict=True):
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter("")
        axes.set_xlabel(names.parameter(name), parse_math=False)
        low, high = np.log10(axes.get_xlim())
        if high - low < 2:
            _plain_ticks(axes.xaxis, np.logspace(low, high, 5)[1:-1].tolist(), digits=2)
    _legend(figure)
    return figure


def _panels(count: int, height: float = 3.8) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(min(WIDTH, 6 * count), height), layout="constrained")
    row = list(figure.subplots(1, count, squeeze=False)[0])
    for axes in row:
        axes.grid(axis="y", color="0.92")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def _plain_ticks(axis: Axis, values: Sequence[float], digits: int = 3) -> None:
    axis.set_ticks(values, [f"{value:.{digits}g}" for value in values])
    axis.set_minor_locator(NullLocator())


def _legend(figure: Figure) -> None:
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    legend = figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
