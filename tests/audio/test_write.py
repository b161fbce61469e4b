import numpy as np
import pytest

from ganba.audio.decode import decode
from ganba.audio.write import write_audio
from ganba.errors import GanbaError, InputError


@pytest.mark.parametrize("name", ["a.wav", "new/é.FLAC"])
def test_samples_are_rounded_and_clipped_not_wrapped(tmp_path, name):
    write_audio(tmp_path / name, np.tile([0.5, -1, 1, 7, -7, 0.6 / 32768, -0.4 / 32768], 100))
    assert (decode(tmp_path / name) * 32768).tolist() == [16384, -32768, 32767, 32767, -32768, 1, 0] * 100


def test_nan_and_other_formats_are_not_written(tmp_path):
    with pytest.raises(GanbaError, match="NaN"):
        write_audio(tmp_path / "a.wav", np.array([0, np.nan]))
    with pytest.raises(InputError, match="FLAC or WAV"):
        write_audio(tmp_path / "a.mp3", np.zeros(10))
    assert not list(tmp_path.iterdir())
