import librosa
import numpy as np
import pytest
import soundfile
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.simulate.talkers import synthesise_talkers


def test_talkers_can_be_told_apart(talker_folder):
    features, names = [], []
    for speaker in read_speakers(talker_folder):
        for clip in speaker.clips:
            waveform, rate = soundfile.read(clip)
            assert 1.5 <= len(waveform) / rate <= 3
            cepstra = librosa.feature.mfcc(y=waveform, sr=rate, n_fft=512, hop_length=160, n_mels=40)
            features.append(cepstra[1:, cepstra[0] > np.median(cepstra[0])].mean(axis=1))
            names.append(speaker.name)
    classifier = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    assert len(names) == 40
    assert cross_val_score(classifier, np.array(features), names).mean() > 0.85


def test_women_speak_higher_than_men(talker_folder):
    pitches = {"f": [], "m": []}
    for speaker in read_speakers(talker_folder):
        waveform, rate = soundfile.read(speaker.clips[0])
        pitches[speaker.gender].append(np.median(librosa.yin(waveform, fmin=60, fmax=400, sr=rate, frame_length=640)))
    assert len(pitches["f"]) == len(pitches["m"]) == 4
    assert np.mean(pitches["f"]) > 1.3 * np.mean(pitches["m"])


@pytest.mark.parametrize(("seed", "prefix", "same"), [(0, "t", True), (1, "t", False), (0, "u", False)])
def test_seed_and_prefix_decide_the_talkers(talker_folder, tmp_path, seed, prefix, same):
    synthesise_talkers(tmp_path, speakers=1, clips=1, seed=seed, prefix=prefix)
    (clip,) = tmp_path.rglob("*.flac")
    assert (clip.read_bytes() == (talker_folder / "t000/t000_000.flac").read_bytes()) == same


@pytest.mark.parametrize(
    "arguments", [(0, 1, 0, "t"), (1, 0, 0, "t"), (1, 1, -1, "t"), (1, 1, 0, "a/b"), (1, 1, 0, "")]
)
def test_bad_settings_are_refused(tmp_path, arguments):
    with pytest.raises(InputError, match=r"Need speakers|The prefix"):
        synthesise_talkers(tmp_path, *arguments)
