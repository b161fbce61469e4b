import numpy as np
import pytest
import scipy.signal
from pyroomacoustics.experimental import measure_rt60

from ganba.simulate.replay import QUALITIES, play, replay
from ganba.simulate.rooms import ENVIRONMENTS, draw_room, reverberate

NOISE = np.random.default_rng(0).normal(0, 0.1, 32000).astype(np.float32)


def band_db(waveform, low, high):
    frequencies, power = scipy.signal.welch(waveform, 16000, nperseg=2048)
    return 10 * np.log10(power[(frequencies >= low) & (frequencies < high)].mean())


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_a_room_decays_as_its_letter_says(environment):
    room = draw_room(environment, np.random.default_rng(list(environment.encode())))
    low, high = {"a": (0.05, 0.2), "b": (0.2, 0.6), "c": (0.6, 1.0)}[environment[1]]
    assert low <= room.t60_s <= high
    # From after the direct sound, which near the talker would be most of the first 30 dB.
    assert measure_rt60(room.to_system[40:], 16000, decay_db=30) == pytest.approx(room.t60_s, rel=0.1, abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_a_distant_attacker_records_more_of_the_room(seed):
    responses = draw_room("bba", np.random.default_rng(seed)).to_attacker
    assert np.sum(responses["C"][40:] ** 2) > 2 * np.sum(responses["A"][40:] ** 2)


def test_a_perfect_replay_is_two_rooms_and_no_delay():
    rng = np.random.default_rng(0)
    room = draw_room("cba", rng)
    waveform = np.pad(NOISE, (4000, 0))
    expected = scipy.signal.convolve(waveform, np.convolve(room.to_attacker["B"], room.to_system))[32:][:36000]
    np.testing.assert_allclose(replay(waveform, room, "BA", rng)[:-16], expected[:-16], atol=1e-4)
    assert np.argmax(reverberate(scipy.signal.unit_impulse(8000, 5000), room.to_system)) == 5000


@pytest.mark.parametrize("seed", range(5))
def test_loudspeakers_limit_the_band(seed):
    high, low = (play(NOISE, QUALITIES[letter], np.random.default_rng(seed)) for letter in "BC")
    assert band_db(high, 10, 40) < band_db(high, 1000, 3000) - 10
    assert band_db(high, 7500, 7900) > band_db(high, 1000, 3000) - 6
    assert band_db(low, 100, 200) < band_db(low, 1000, 3000) - 15
    assert band_db(low, 7500, 7900) < band_db(low, 1000, 3000) - 15


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("letter", "least", "most"), [("B", -75, -38), ("C", -48, -12)])
def test_loudspeakers_distort(seed, letter, least, most):
    tone = np.sin(2 * np.pi * 1250 * np.arange(16000) / 16000).astype(np.float32)
    played = play(tone, QUALITIES[letter], np.random.default_rng(seed))
    assert least < band_db(played, 2450, 2550) - band_db(played, 1200, 1300) < most
