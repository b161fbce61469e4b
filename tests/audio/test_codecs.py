import numpy as np
import pytest
import scipy.signal

from ganba.audio.codecs import CODECS, through_codec


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("codec", CODECS)
def test_a_round_trip_keeps_the_timing_and_both_ends(codec, seed):
    random = np.random.default_rng(seed)
    samples = scipy.signal.lfilter([1], [1, -0.9], random.normal(0, 1000, random.integers(3200, 20000))).round()
    coded = through_codec(samples.astype(np.int16), codec, random.uniform(0.6, 1.4))
    assert (coded.dtype, len(coded)) == (np.int16, len(samples))
    assert scipy.signal.correlate(coded.astype(float), samples).argmax() == len(samples) - 1
    for end in (slice(300), slice(-300, None)):
        assert np.corrcoef(coded[end], samples[end])[0, 1] > 0.8
