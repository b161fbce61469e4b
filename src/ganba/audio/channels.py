"""Several channels to one."""

import numpy as np
from numpy.typing import NDArray

# Two microphones in one room, or two sides of a call, stay well above this.
OPPOSED_CORRELATION = -0.5


def downmix(interleaved: NDArray[np.float32], channels: int) -> NDArray[np.float32]:
    """The mean of the channels, after inverting those that are wired in opposite phase and would cancel."""
    # FFmpeg's own downmix would add 3 dB to stereo, and drop the fourth channel of six.
    if channels == 1:
        return interleaved
    rows = interleaved.reshape(-1, channels).T.copy()
    with np.errstate(invalid="ignore", over="ignore"):
        centred = rows - rows.mean(axis=1, keepdims=True)
        norms = np.sqrt(np.einsum("ct,ct->c", centred, centred))
        loudest = norms.argmax()
        opposed = np.einsum("ct,t->c", centred, centred[loudest]) < OPPOSED_CORRELATION * norms * norms[loudest]
        rows[opposed != opposed[0]] *= -1
        return rows.mean(axis=0)
