"""The simulator's own pitch tracker and Griffin-Lim, which exist so that the product never loads numba."""

import os
import subprocess
import sys

import librosa
import numpy as np
import pytest
import scipy.signal

from ganba.audio.decode import decode
from ganba.audio.files import audio_below
from ganba.simulate.mel_inversion import estimate_phases, through_mel
from ganba.simulate.stft import stft
from ganba.simulate.yin import yin

FIRST_RUN = """
import sys
from pathlib import Path
from ganba.corpus.speakers import read_speakers
from ganba.simulate.corpus import simulate_corpus

speakers = [type(one)(one.name, one.gender, one.clips[:2]) for one in read_speakers(Path(sys.argv[1]))[:6]]
simulate_corpus(speakers, Path(sys.argv[2]), "LA", 0, enrolment_clips=1, spoofs_per_clip=9, workers=1)
print(sorted({"librosa", "numba", "llvmlite"} & set(sys.modules)))
"""


@pytest.fixture(params=range(4))
def speech(request, talker_folder):
    """Lengths on and beside a frame's edge, each ending in digital silence."""
    waveform = decode(audio_below(talker_folder)[9 * request.param])
    return np.pad(waveform[:16000], (0, 2431 + request.param))


def test_yin_is_librosas(speech):
    low = scipy.signal.resample_poly(speech, 1, 4)
    expected = librosa.yin(low, fmin=60, fmax=450, sr=4000, frame_length=192, hop_length=32, trough_threshold=0.25)
    np.testing.assert_allclose(yin(low, 4000, (60, 450), 192, 32, 0.25), expected, rtol=1e-3)


@pytest.mark.parametrize("hertz", np.random.default_rng(0).uniform(70, 400, 8).round(1))
def test_yin_finds_the_pitch_of_a_tone_whose_second_harmonic_is_as_loud(hertz):
    phase = 2 * np.pi * hertz * np.arange(8000, dtype=np.float32) / 16000
    found = yin(np.sin(phase) + np.sin(2 * phase), 16000, (60, 450), 768, 128, 0.25)
    assert np.median(found) == pytest.approx(hertz, rel=0.01)


@pytest.mark.parametrize(("size", "bands", "momentum"), [(1024, 80, 0.99), (800, 64, 0)])
def test_mel_inversion_is_librosas(speech, size, bands, momentum):
    bank, framing = librosa.filters.mel(sr=16000, n_fft=size, n_mels=bands), {"n_fft": size, "hop_length": size // 4}
    magnitude = np.maximum(np.linalg.pinv(bank) @ bank @ np.abs(librosa.stft(speech, **framing)), 0)
    np.testing.assert_allclose(through_mel(np.abs(stft(speech, size)), bands), magnitude.T, atol=1e-3)
    seeding = {"random_state" if librosa.__version__.startswith("0.") else "rng": np.random.default_rng(1)}
    expected = librosa.griffinlim(magnitude, n_iter=16, momentum=momentum, length=len(speech), **framing, **seeding)
    error = estimate_phases(magnitude.T, len(speech), 16, momentum, np.random.default_rng(1)) - expected
    assert error.std() < 1e-2 * expected.std()


def test_a_first_run_of_every_method_compiles_nothing(talker_folder, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-c", FIRST_RUN, talker_folder, tmp_path / "LA"]
    assert subprocess.check_output(command, env=environment, text=True).strip() == "[]"
    assert not (tmp_path / "cache").exists()
