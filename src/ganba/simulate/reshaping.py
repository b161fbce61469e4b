"""Methods that splice real waveforms or rework their bands, and so have no pulse train to give them away."""

import numpy as np

from ganba.simulate.analysis import Analysis
from ganba.simulate.conversion import Voice, matching_costs
from ganba.simulate.frames import HOP, Samples, hann, phasor
from ganba.simulate.stft import OVERLAP, istft, stft
from ganba.simulate.vocoders import follow_loudness


def phase_vocoder(clip: Analysis, rng: np.random.Generator) -> Samples:
    """Give the clip another rhythm: each band keeps its frequency, and so drifts in phase from its neighbours."""
    size = int(rng.choice([512, 1024]))
    spectra = stft(clip.waveform, size)
    last = len(spectra) - 1
    # Whole waves of hurrying and lingering, so that the clip keeps its length.
    waves, depth = rng.integers(2, 7), rng.choice([-1, 1]) * rng.uniform(0.1, 0.3)
    steps = np.linspace(0, 1, last + 1)
    times = last * (steps + depth * np.sin(2 * np.pi * waves * steps) / (2 * np.pi * waves))
    earlier = times.astype(int).clip(0, last - 1)
    share = (times - earlier).astype(np.float32)[:, None]
    magnitudes = np.abs(spectra[earlier]) * (1 - share) + np.abs(spectra[earlier + 1]) * share
    advances = np.angle(spectra[earlier + 1] * spectra[earlier].conj())
    phases = np.angle(spectra[0]) + np.cumsum(advances, axis=0) - advances
    return follow_loudness(istft(magnitudes * phasor(phases), len(clip.waveform)), clip)


def unit_selection(donor: Analysis, target: Voice, rng: np.random.Generator) -> Samples:
    """Say the donor's words with the best-matching snippets of the target's recordings, joined by cross-fades."""
    costs, samples = matching_costs(donor, target), len(donor.waveform)
    typical_frames, fade = rng.uniform(5, 14), int(rng.integers(16, HOP))
    padded, output = np.pad(target.waveform, HOP), np.zeros(len(costs) * HOP + HOP, np.float32)
    start, following = 0, -1
    while start < len(costs):
        frames = min(round(typical_frames * rng.uniform(0.6, 1.4)), len(costs) - start)
        places = costs.shape[1] - frames + 1
        totals = np.sum([costs[start + step, step : step + places] for step in range(frames)], axis=0)
        # Carrying on where the last snippet ended would only replay the recording.
        totals[max(0, following - 2) : following + 3] = np.inf
        best = int(np.argmin(totals))
        window = np.concatenate([hann(2 * fade)[:fade], np.ones(frames * HOP - fade), hann(2 * fade)[fade:]])
        output[start * HOP :][: len(window)] += padded[(best + 1) * HOP :][: len(window)] * window
        start, following = start + frames, best + frames
    return follow_loudness(output[:samples], donor)


def sinusoidal(clip: Analysis, rng: np.random.Generator) -> Samples:
    """An oscillator for each peak of the spectrum, whose phase follows from its frequency alone."""
    magnitudes = np.abs(stft(clip.waveform, int(rng.choice([512, 800]))))
    levels, bins = np.log(np.pad(magnitudes, ((0, 0), (1, 1))) + 1e-9), np.arange(magnitudes.shape[1])
    below, at, above = levels[:, :-2], levels[:, 1:-1], levels[:, 2:]
    is_peak = (at >= below) & (at >= above)
    frequencies = bins + (above - below) / (2 * (2 * at - above - below)).clip(min=1e-6)
    phases, phase = np.empty_like(magnitudes), rng.uniform(0, 2 * np.pi, len(bins))
    for frame, peaks in enumerate(map(np.flatnonzero, is_peak)):
        nearest = peaks[np.searchsorted((peaks[1:] + peaks[:-1]) / 2, bins)]
        phase = (phase[nearest] + 2 * np.pi * frequencies[frame, nearest] / OVERLAP) % (2 * np.pi)
        phases[frame] = phase + np.pi * bins
    return follow_loudness(istft(magnitudes * phasor(phases), len(clip.waveform)), clip)
