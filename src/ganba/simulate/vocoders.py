"""Ways to take a clip apart and synthesise it again in the same voice.

Each draws its settings anew for every clip, so that a PAD learns the family and not one program's fingerprint.
"""

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.ndimage
import scipy.signal

from ganba import SAMPLE_RATE
from ganba.simulate.analysis import LOWEST_PITCH_HZ, MEL_CEPSTRA, Analysis, Pitch, mel_cosines
from ganba.simulate.frames import (
    BIN_HZ,
    BINS,
    FFT_SIZE,
    HOP,
    Samples,
    Spectra,
    filter_frames,
    frame_power,
    hann,
    minimum_phase,
    per_sample,
    phasor,
)
from ganba.simulate.mel_inversion import estimate_phases, through_mel
from ganba.simulate.stft import stft

HARMONICS = SAMPLE_RATE // 2 // LOWEST_PITCH_HZ


def linear_prediction(clip: Analysis, rng: np.random.Generator) -> Samples:
    """An all-pole filter, driven by pulses or by noise."""
    order, hold, emphasis = rng.integers(12, 33), int(rng.integers(1, 4)), [1, -rng.uniform(0.7, 0.97)]
    tilt = np.abs(scipy.fft.rfft(emphasis, FFT_SIZE)).astype(np.float32) ** 2
    correlation = scipy.fft.irfft(_held(clip.power, hold) * tilt)[:, : order + 1].astype(np.float64)
    correlation[:, 0] *= 1 + 1e-6  # Band-limited audio would make the equations singular.
    matrices = correlation[:, scipy.linalg.toeplitz(np.arange(order))]
    predictor = np.linalg.solve(matrices, correlation[:, 1:, None])[..., 0]
    error = correlation[:, 0] - np.sum(predictor * correlation[:, 1:], axis=1)
    inverse = np.column_stack([np.ones(len(predictor)), -predictor]) / np.sqrt(error)[:, None]
    source = _buzz_or_hiss(Pitch(_held(clip.pitch.hertz, hold), _held(clip.pitch.voiced, hold)), clip, rng)
    speech = filter_frames(source, 1 / scipy.fft.rfft(inverse.astype(np.float32), FFT_SIZE))
    return follow_loudness(scipy.signal.lfilter([1], emphasis, speech).astype(np.float32), clip)


def mel_cepstral(clip: Analysis, rng: np.random.Generator) -> Samples:
    """Mel cepstra, smoothed in time as a statistical model's are, on a mixed source."""
    cepstra = scipy.ndimage.uniform_filter1d(clip.mel_cepstra, rng.choice([1, 3, 5]), axis=0)
    cepstra[:, rng.integers(24, MEL_CEPSTRA + 1) :] = 0
    return follow_loudness(source_filter(cepstra, clip.pitch, len(clip.waveform), rng), clip)


def harmonic_plus_noise(clip: Analysis, rng: np.random.Generator) -> Samples:
    """Sinusoids at multiples of the pitch up to a maximum voiced frequency, and shaped noise above it."""
    samples, pitch = len(clip.waveform), _as_tracked(clip.pitch, rng)
    voiced_below = rng.uniform(2000, 7000) * pitch.voiced[:, None]
    responses = minimum_phase(clip.envelope)
    frequencies = _harmonic_frequencies(pitch)
    bins = np.minimum(np.rint(frequencies / BIN_HZ).astype(int), BINS - 1)
    amplitudes = np.take_along_axis(responses, bins, axis=1) * (frequencies < voiced_below)
    noise_band = np.maximum(np.arange(BINS) * BIN_HZ >= voiced_below, rng.uniform(0, 0.15)).astype(np.float32)
    noise = filter_frames(rng.standard_normal(samples, np.float32), responses * noise_band)
    return follow_loudness(_sum_harmonics(pitch, amplitudes, samples, rng) + noise, clip)


def griffin_lim(clip: Analysis, rng: np.random.Generator) -> Samples:
    """Keep only the magnitudes, most often only in mel bands, and estimate the rest again."""
    magnitudes = np.abs(stft(clip.waveform, int(rng.choice([512, 800, 1024]))))
    if rng.random() < 0.8:
        magnitudes = through_mel(magnitudes, int(rng.choice([64, 80, 100, 128])))
    iterations, momentum = round(8 * 5 ** rng.random()), float(rng.choice([0, 0.99]))
    return follow_loudness(estimate_phases(magnitudes, len(clip.waveform), iterations, momentum, rng), clip)


def channel_vocoder(clip: Analysis, rng: np.random.Generator) -> Samples:
    """A bank of band-pass filters, whose levels follow the clip's, on pulses or noise."""
    edges = np.unique(np.rint(np.geomspace(30, BINS + 30, rng.integers(20, 41)) - 30).astype(int))
    levels = np.sqrt(np.add.reduceat(clip.power, edges[:-1], axis=1) / np.diff(edges)).astype(np.float32)
    responses = minimum_phase(np.log(np.repeat(levels, np.diff(edges), axis=1)))
    return follow_loudness(filter_frames(_buzz_or_hiss(clip.pitch, clip, rng), responses), clip)


def overlap_add(clip: Analysis, rng: np.random.Generator) -> Samples:
    """Cut out pitch periods and lay them along a new intonation (time-domain PSOLA)."""
    samples, pitch = len(clip.waveform), clip.pitch
    log_pitch = scipy.ndimage.gaussian_filter1d(np.log(pitch.hertz), 4)
    centre = np.median(log_pitch)
    shift = rng.choice([-1, 1]) * rng.uniform(0.03, 0.08)
    intonation = np.exp(centre + shift + rng.uniform(0.6, 1.2) * (log_pitch - centre))
    periods = np.rint(per_sample(SAMPLE_RATE / pitch.hertz, samples)).astype(int)

    margin = 2 * int(periods.max())
    padded = np.pad(clip.waveform, margin)
    # Grains are centred on the waveform's peaks, which stand in for the glottal closures.
    peaks = padded if padded.max() > -padded.min() else -padded
    output = np.zeros_like(padded)
    cycles = np.floor(np.cumsum(per_sample(intonation, samples), dtype=np.float64) / SAMPLE_RATE)
    for mark in np.flatnonzero(np.diff(cycles, prepend=-1)):
        period, place = periods[mark], mark + margin
        origin = place
        if pitch.voiced[mark // HOP]:
            origin += int(np.argmax(peaks[place - period // 2 : place + period // 2 + 1])) - period // 2
        output[place - period : place + period] += padded[origin - period : origin + period] * hann(2 * period)
    return follow_loudness(output[margin:-margin], clip)


def source_filter(mel_cepstra: Samples, pitch: Pitch, samples: int, rng: np.random.Generator) -> Samples:
    """Synthesise from mel cepstra. Voiced frames turn from pulses to noise as the frequency rises."""
    responses = minimum_phase(mel_cepstra @ mel_cosines())
    frequencies = np.arange(BINS, dtype=np.float32) * BIN_HZ
    highest, slope = 1 - 10 ** rng.uniform(-3, -1.5), rng.uniform(2, 6)
    periodic = pitch.voiced[:, None] * (highest / (1 + (frequencies / rng.uniform(2000, 6500)) ** slope))
    pulses = filter_frames(_pulses(_as_tracked(pitch, rng), samples, rng), responses * np.sqrt(periodic))
    return pulses + filter_frames(rng.standard_normal(samples, np.float32), responses * np.sqrt(1 - periodic))


def follow_loudness(speech: Samples, clip: Analysis) -> Samples:
    """Give `speech` the loudness contour of `clip`, so that its pauses are as long and as deep."""
    return speech * per_sample(np.sqrt(frame_power(clip.waveform) / frame_power(speech)), len(speech))


def _held(track: np.ndarray, frames: int) -> np.ndarray:
    """As from an analysis that runs only once in this many frames."""
    return track[(np.arange(len(track)) // frames * frames + frames // 2).clip(max=len(track) - 1)]


def _as_tracked(pitch: Pitch, rng: np.random.Generator) -> Pitch:
    """As another pitch tracker might find it: smoother, or less steady."""
    hertz = scipy.ndimage.uniform_filter1d(pitch.hertz, rng.choice([1, 1, 3, 7]))
    return Pitch(hertz * (1 + rng.uniform(0, 0.01) * rng.standard_normal(len(hertz), np.float32)), pitch.voiced)


def _buzz_or_hiss(pitch: Pitch, clip: Analysis, rng: np.random.Generator) -> Samples:
    """Pulses with a little breath where it is voiced, and noise elsewhere."""
    samples = len(clip.waveform)
    voicing = per_sample(pitch.voiced * (1 - 10 ** rng.uniform(-4, -1)), samples).clip(0, 1)
    noise = rng.standard_normal(samples, np.float32)
    return np.sqrt(voicing) * _pulses(_as_tracked(pitch, rng), samples, rng) + np.sqrt(1 - voicing) * noise


def _harmonic_frequencies(pitch: Pitch) -> Samples:
    return pitch.hertz[:, None] * np.arange(1, HARMONICS + 1, dtype=np.float32)


def _pulses(pitch: Pitch, samples: int, rng: np.random.Generator) -> Samples:
    """A band-limited pulse train of unit power."""
    return _sum_harmonics(pitch, (_harmonic_frequencies(pitch) < SAMPLE_RATE / 2).astype(np.complex64), samples, rng)


def _sum_harmonics(pitch: Pitch, amplitudes: Spectra, samples: int, rng: np.random.Generator) -> Samples:
    """Additive synthesis, by reading a table of one period a frame. Unit amplitudes match unit white noise."""
    size = 1024
    # From bare impulses, as in simple vocoders, to peaks as low as those of real speech.
    dispersion = phasor(np.cumsum(rng.normal(0, max(0, rng.uniform(-0.2, 1)), HARMONICS)).astype(np.float32))
    scale = size * np.sqrt(pitch.hertz / SAMPLE_RATE)[:, None]
    tables = scipy.fft.irfft(np.pad(amplitudes * dispersion * scale, ((0, 0), (1, 0))), size).ravel()
    position = np.cumsum(per_sample(pitch.hertz, samples), dtype=np.float64) * (size / SAMPLE_RATE)
    index = position.astype(int)
    fraction = (position - index).astype(np.float32)
    frame, offset = np.divmod(np.arange(samples), HOP)
    left, right = frame * size + index % size, frame * size + (index + 1) % size
    current, following = (tables[left + row] * (1 - fraction) + tables[right + row] * fraction for row in (0, size))
    return current + (following - current) * (offset / HOP).astype(np.float32)
