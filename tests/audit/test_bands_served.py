from types import SimpleNamespace

import numpy as np
import pytest

from ganba.audio.telephone import over_line
from ganba.pipeline.telephone import own_bands


@pytest.mark.parametrize(
    ("calls", "expected"),
    [(1, ["wide"]), (10, ["wide", "telephone"]), (30, ["telephone", "wide"]), (39, ["telephone"])],
)
def test_a_stray_clip_opens_no_band(calls, expected):
    wide = np.random.default_rng(0).normal(0, 2000, 16_000).astype(np.int16)
    clips = [over_line(wide, "mu-law")] * calls + [wide] * (40 - calls)
    corpus = SimpleNamespace(audio=clips, rows=lambda _: np.arange(40), is_bonafide=np.ones(40, bool))
    assert own_bands(corpus) == expected
