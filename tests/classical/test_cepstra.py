import librosa
import numpy as np
import pytest
import torch
from scipy.fft import dct
from scipy.interpolate import make_interp_spline
from scipy.signal import savgol_filter

from ganba.audio.decode import decode
from ganba.errors import InputError
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.cqcc import cqcc
from ganba.features.kinds import EXTRACTORS
from ganba.features.spectrogram import log_spectrogram

EPS = np.finfo(float).eps


def noise(samples, seed=0):
    return 0.05 * torch.randn(samples, generator=torch.Generator().manual_seed(seed)).numpy()


def add_slopes(static, reach):
    first = savgol_filter(static, 2 * reach + 1, 1, deriv=1, axis=0, mode="nearest")
    return np.hstack([static, first, savgol_filter(first, 2 * reach + 1, 1, deriv=1, axis=0, mode="nearest")])


def literal_cqcc(signal, coefficients=20):
    """The definition step by step, a band at a time, in float64."""
    spectrum, bin_hz = np.fft.fft(signal.astype(float)), 16_000 / len(signal)
    q = 2 ** (1 / 96) - 2 ** (-1 / 96)
    centres = [hz for hz in 15.625 * 2 ** (np.arange(865) / 96) if hz + q * (hz + 228.7) / 2 <= 8000]
    widths = [max(round((q * hz + 228.7 * q) / bin_hz), 4) for hz in centres]
    times = np.arange(max(widths)) / max(widths)
    log_power = []
    for hz, width in zip(centres, widths, strict=True):
        offsets = np.arange(-(width // 2), (width + 1) // 2)
        band = spectrum[int(hz / bin_hz) + offsets] * (0.5 + 0.5 * np.cos(2 * np.pi * offsets / width))
        analytic = 2 / len(signal) * np.exp(2j * np.pi * np.outer(times, offsets)) @ band
        log_power.append(np.log(np.abs(analytic) ** 2 + EPS))
    grid = np.arange(15.625, centres[-1], 15.625 / 16)
    assert (len(centres), len(grid)) == (863, 8059)
    resampled = make_interp_spline(centres, log_power, k=3)(grid)
    return add_slopes(dct(resampled, axis=0, norm="ortho")[:coefficients].T, 3)


@pytest.mark.parametrize(("samples", "coefficients"), [(1600, 20), (3200, 20), (12_347, 30)])
def test_unpadded_cqcc_is_the_definition(samples, coefficients):
    signal = noise(samples).astype(float)
    expected = literal_cqcc(signal, coefficients)
    np.testing.assert_allclose(cqcc(signal, coefficients, pad=False), expected, atol=1e-7)


@pytest.mark.parametrize(("samples", "padded"), [(16_384, 16_384), (13_001, 16_384), (3200, 4096)])
def test_default_cqcc_is_the_definition_on_the_padded_clip(samples, padded):
    signal = noise(samples)
    frames = len(cqcc(signal, pad=False))
    static = literal_cqcc(np.pad(signal, (0, padded - samples)))[:frames, :20]
    np.testing.assert_allclose(cqcc(signal), add_slopes(static, 3), atol=0.02)


def test_cqcc_of_real_speech_in_float32(real_data):
    signal = decode(real_data / "asvspoof2019/sample/flac/LA_E_1000147.flac")[:20_480]
    np.testing.assert_allclose(cqcc(signal), literal_cqcc(signal), atol=0.05)


def test_a_3_khz_tone_shows_in_cqcc_at_3_khz():
    signal = noise(16_000)
    tone = 0.3 * np.sin(2 * np.pi * 3000 / 16_000 * np.arange(16_000))
    change = (cqcc(signal + tone) - cqcc(signal))[:, :20].mean(axis=0)
    assert np.abs(change[1:]).max() > 3
    envelope = dct(change, type=3, n=8059, norm="ortho")
    assert 15.625 + envelope.argmax() * 15.625 / 16 == pytest.approx(3000, abs=100)


def test_gain_moves_only_c0():
    signal = noise(16_000)
    change = cqcc(3 * signal) - cqcc(signal)
    np.testing.assert_allclose(change[:, 0], np.log(9) * np.sqrt(8059), atol=0.02)
    np.testing.assert_allclose(change[:, 1:], 0, atol=0.02)


def test_a_time_shift_shifts_the_frames():
    signal = noise(16_384)
    np.testing.assert_allclose(cqcc(np.roll(signal, 2048))[21:-6], cqcc(signal)[6:-21], atol=0.02)


def test_cqcc_of_a_clip_too_long_for_the_plan_cache():
    period = noise(16_384)
    features = cqcc(np.tile(period, 32))
    assert features.shape == (3839, 60)  # 32.768 s at 117.17 Hz
    assert features[:, 0].mean() == pytest.approx(float(cqcc(period)[:, 0].mean()), rel=0.01)


def test_lfcc_matches_a_numpy_reference():
    signal = noise(4000).astype(float)
    frames = librosa.util.frame(signal, frame_length=320, hop_length=160, axis=0) * np.hamming(320)
    edges = np.linspace(0, 256, 22)
    filters = np.array([np.interp(np.arange(257), edges[band : band + 3], [0, 1, 0]) for band in range(20)])
    static = dct(np.log10(np.abs(np.fft.rfft(frames, 512)) ** 2 @ filters.T + EPS), norm="ortho")
    np.testing.assert_allclose(EXTRACTORS["lfcc"](signal.astype(np.float32)), add_slopes(static, 1), atol=1e-4)


def test_mfcc_matches_librosa():
    signal = noise(4000)
    # librosa centres the window in the FFT's 512 samples, and zeros complete our last frame.
    emphasised = np.pad(librosa.effects.preemphasis(signal, coef=0.97, zi=0), (56, 56 + 80))
    mel = librosa.feature.melspectrogram(
        y=emphasised,
        sr=16_000,
        n_fft=512,
        win_length=400,
        hop_length=160,
        window=np.hamming(400),
        center=False,
        n_mels=26,
        htk=True,
        norm=None,
    )
    static = librosa.feature.mfcc(S=np.log(mel), n_mfcc=13).T
    np.testing.assert_allclose(EXTRACTORS["mfcc"](signal), add_slopes(static, 2), atol=1e-3)


def test_the_networks_front_ends_are_written_as_the_networks_compute_them():
    signal = np.pad(noise(4000), (0, 1000))
    spectrogram = log_spectrogram(torch.from_numpy(signal)[None])
    np.testing.assert_allclose(EXTRACTORS["spectrogram"](signal), spectrogram[0], atol=1e-3)
    np.testing.assert_allclose(EXTRACTORS["asv-mfcc"](signal), AsvMfcc()(spectrogram)[0], atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "width"), [("spectrogram", 256), ("asv-mfcc", 24), ("mfcc", 39), ("lfcc", 60), ("cqcc", 60)]
)
def test_extractor_contract(kind, width):
    extract = EXTRACTORS[kind]
    for signal in (np.zeros(3200, np.float32), np.ones(3201, np.float32), noise(3200)):
        original = signal.copy()
        features = extract(signal)
        assert features.dtype == np.float32
        assert features.shape[1] == width
        assert 18 <= len(features) <= 24
        assert np.isfinite(features).all()
        assert np.array_equal(signal, original)
        extract(noise(3300, seed=1))
        assert torch.equal(extract(torch.from_numpy(signal)), torch.from_numpy(features))


@pytest.mark.parametrize("kind", EXTRACTORS)
@pytest.mark.parametrize("signal", [np.zeros(100), np.zeros((2, 4000)), np.zeros(4000, np.int16)])
def test_unusable_waveforms_are_refused(kind, signal):
    with pytest.raises(InputError, match="samples"):
        EXTRACTORS[kind](signal)
