import numpy as np
import pytest
from scipy import signal

from ganba import InputError
from ganba.audio.files import audio_below
from ganba.runtime.sessions import open_session

TIME = np.arange(48_000) / 16_000
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIME))


def sine(hertz):
    return 0.2 * np.sin(2 * np.pi * hertz * TIME)


UNUSABLE = {
    "zeros": (lambda speech: 0 * speech, "silent"),
    "dither": (lambda speech: np.sign(NOISE) / 32768, "silent"),
    "one NaN": (lambda speech: np.append(speech, np.nan), "NaN"),
    "all NaN": (lambda speech: speech * np.nan, "NaN"),
    "overflow": (lambda speech: speech * 1e30, "large"),
    "a syllable": (lambda speech: np.pad(speech[8000:10_000], 16_000), "too little speech"),
    "a moment": (lambda speech: speech[8000:9000], "too little speech"),
    "tone": (lambda speech: sine(440), "tones or noise"),
    "beeps": (lambda speech: sine(800) * (sine(2) > 0), "tones or noise"),
    "dialling": (lambda speech: sine(np.repeat([697, 941, 770], 16_000)) + sine(1336), "tones or noise"),
    "sweep": (lambda speech: signal.chirp(TIME, 100, 3, 7000), "tones or noise"),
    "buzz": (lambda speech: signal.sawtooth(2 * np.pi * 120 * TIME), "tones or noise"),
    "white noise": (lambda speech: NOISE, "tones or noise"),
    "pulsing rumble": (lambda speech: signal.lfilter([1], [1, -0.95], NOISE) * (0.2 + sine(4)), "tones or noise"),
    "telephone": (lambda speech: signal.resample_poly(signal.resample_poly(speech, 1, 2), 2, 1), "telephone"),
}


@pytest.mark.parametrize(("make", "cause"), UNUSABLE.values(), ids=UNUSABLE)
def test_what_is_not_speech_is_refused_with_its_cause(system, bundle, voiceprint, clips, make, cause):
    audio = make(clips[5]).astype(np.float32)
    for call in (system.score, system.enrol, lambda audio: system.verify(voiceprint, audio)):
        with pytest.raises(InputError, match=cause):
            call(audio)
    # Its own embedding is the voiceprint that the ASV is surest to accept.
    asv, tandem = (open_session((bundle / name).read_bytes(), threads=1) for name in ("asv.onnx", "tandem.onnx"))
    feed = {"waveform": audio[None]}
    assert tandem.run(["score"], feed | {"voiceprint": asv.run(None, feed)[0]})[0] == -np.inf


@pytest.mark.parametrize("gain", [0.25, 4])
def test_gain_leaves_the_score_alone(system, clips, gain):
    """A room's noise keeps the pauses above the floor of 16-bit audio, which no gain moves."""
    clip = clips[3] + np.random.default_rng(0).normal(0, 1e-3, len(clips[3])).astype(np.float32)
    assert system.score(clip * gain).score == pytest.approx(system.score(clip).score, abs=0.002)


def test_faint_speech_between_silences_passes(system, clips):
    assert np.isfinite(system.score(np.pad(clips[3] * 0.02, 80_000)).score)


def test_real_speech_and_replays_pass(system, real_data):
    sample = audio_below(real_data / "asvspoof2019/sample")
    assert len(sample) == 243
    results = system.score_each(sample + audio_below(real_data / "speech/talkers")[::20])
    assert [result for result in results if isinstance(result, InputError)] == []
