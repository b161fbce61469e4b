import librosa
import numpy as np
import pytest
import scipy.signal
from sklearn.mixture import GaussianMixture

from ganba.audio.decode import decode
from ganba.corpus.speakers import read_speakers
from ganba.simulate.analysis import Analysis, track_pitch
from ganba.simulate.conversion import learn_voice
from ganba.simulate.frames import filter_frames, frame_count, minimum_phase
from ganba.simulate.methods import METHODS, Conversion

TIMES = np.arange(16000) / 16000


def buzz(hertz):
    return (sum(np.sin(2 * np.pi * hertz * k * TIMES) / k for k in range(1, 15)) / 10).astype(np.float32)


def spoof(name, clip, voice):
    method, rng = METHODS[name], np.random.default_rng(0)
    return method.make(clip, voice, rng) if isinstance(method, Conversion) else method.make(clip, rng)


def mfccs(waveform):
    cepstra = librosa.feature.mfcc(y=waveform, sr=16000, n_fft=512, hop_length=160, n_mels=30).T.astype(float)
    return cepstra[cepstra[:, 0] > np.median(cepstra[:, 0]), 1:]


@pytest.fixture(scope="module")
def known_speakers(real_data):
    """For eight women: a mixture fitted on some clips, and other clips to spoof."""
    speakers = [each for each in read_speakers(real_data / "speech/talkers") if each.gender == "f"][:8]
    models, clips = [], []
    for speaker in speakers:
        frames = np.concatenate([mfccs(decode(clip)) for clip in speaker.clips[0:16:2]])
        models.append(GaussianMixture(8, covariance_type="diag", random_state=0).fit(frames))
        clips.append([Analysis(decode(clip)) for clip in speaker.clips[1:9:2]])
    return models, clips


@pytest.mark.parametrize("name", METHODS)
def test_a_spoof_is_new_audio_in_the_targets_voice(known_speakers, name):
    models, clips = known_speakers
    recognised = 0
    for target, own in enumerate(clips):
        origin = clips[target - 1][0] if isinstance(METHODS[name], Conversion) else own[0]
        waveform = spoof(name, origin, learn_voice(own))
        assert abs(np.corrcoef(waveform, origin.waveform)[0, 1]) < 0.9
        frames = mfccs(waveform)
        recognised += np.argmax([model.score(frames) for model in models]) == target
    assert recognised >= 7


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "waveform",
    [
        np.random.default_rng(0).normal(0, 0.1, 8001),
        np.sin(2 * np.pi * 440 * TIMES),
        np.pad(buzz(120), 8000),
        np.sign(buzz(61)),
        scipy.signal.unit_impulse(8192, 4000),
    ],
    ids=["noise", "tone", "digital silence", "clipped", "click"],
)
def test_odd_audio_keeps_its_length_and_level(name, waveform):
    clip = Analysis(waveform.astype(np.float32))
    result = spoof(name, clip, learn_voice([clip]))
    assert result.shape == waveform.shape
    assert 0.5 < result.std() / waveform.std() < 2


@pytest.mark.parametrize("hertz", [70, 110, 185, 260, 400])
def test_pitch_and_voicing_are_found(hertz):
    noise = np.random.default_rng(0).normal(0, 0.05, 16000).astype(np.float32)
    pitch = track_pitch(np.concatenate([buzz(hertz), noise]))
    np.testing.assert_allclose(pitch.hertz[10:115], hertz, rtol=0.02)
    assert pitch.voiced[10:115].all()
    assert pitch.voiced[135:].mean() < 0.1


@pytest.mark.parametrize(
    ("name", "hertz"),
    [("A01", 125), ("A02", 125), ("A03", 125), ("A05", 200), ("A08", 125), ("A09", 200), ("A10", 125), ("A11", 125)],
)
def test_vocoders_sing_at_the_right_pitch(name, hertz):
    result = spoof(name, Analysis(buzz(125)), learn_voice([Analysis(buzz(200))]))
    assert np.median(librosa.yin(result, fmin=60, fmax=400, sr=16000)) == pytest.approx(hertz, rel=0.02)


def test_a_steady_filter_equals_scipys():
    noise = np.random.default_rng(0).normal(size=5000).astype(np.float32)
    poles = [1, -1.2, 0.8]
    _, response = scipy.signal.freqz([1], poles, 513, include_nyquist=True)
    responses = minimum_phase(np.tile(np.log(np.abs(response)), (frame_count(5000), 1)).astype(np.float32))
    np.testing.assert_allclose(filter_frames(noise, responses), scipy.signal.lfilter([1], poles, noise), atol=1e-3)
