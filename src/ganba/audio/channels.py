"""Several channels to one: the one that was asked for, or their mean where they hold the same talker."""

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.unusable import UnusableError
from ganba.errors import InputError

# `left`, `right`, or a number that counts from 1.
Channel = str | int | None

SIDES = {"left": 1, "right": 2}
# Two microphones in one room stay well above this.
OPPOSED_CORRELATION = -0.5
FRAME = SAMPLE_RATE // 25
# In power: a talker is between their channel's noise and its peak, and has the floor when far above the other channel.
ABOVE_NOISE, BELOW_PEAK, ABOVE_OTHER, FAINTEST = 10.0, 30.0, 16.0, 1e-8
LEAST_TURN_FRAMES, LEAST_TURN_SHARE = 4, 0.002


def channel_number(channel: Channel) -> int | None:
    if channel is None:
        return None
    word = str(channel).strip().lower()
    if number := SIDES.get(word) or (word.isdecimal() and len(word) < 4 and int(word)):
        return number
    raise InputError(f"There is no channel {word[:24]!r}. Give left, right, or a number: 1 is left and 2 is right.")


class Mixer:
    """For the blocks of one recording, in turn."""

    def __init__(self, channel: int | None = None) -> None:
        self._channel, self._frames = channel, 0
        self._turns: dict[int, NDArray[np.int64]] = {}

    def check(self, channels: int) -> None:
        if (self._channel or 1) > channels:
            raise UnusableError(f"has {channels} channel(s), so no channel {self._channel}. Choose another, or none")

    def mono(self, interleaved: NDArray[np.float32], channels: int) -> NDArray[np.float32]:
        if channels == 1 or self._channel:
            return np.ascontiguousarray(interleaved[(self._channel or 1) - 1 :: channels])
        rows = interleaved.reshape(-1, channels).T.copy()
        with np.errstate(invalid="ignore", over="ignore"):
            self._refuse_two_talkers(rows)
            return _downmix(rows)

    def _refuse_two_talkers(self, rows: NDArray[np.float32]) -> None:
        """Two people take turns at being the louder by far. One, on two microphones, does not."""
        if not (count := rows.shape[1] // FRAME):
            return
        power = rows[:, : count * FRAME].reshape(len(rows), count, FRAME).var(axis=2)
        noise, peak = np.quantile(power, [0.05, 0.99], axis=1, keepdims=True)
        speaks = power > np.maximum(np.maximum(ABOVE_NOISE * noise, peak / BELOW_PEAK), FAINTEST)
        # Noise on one line must not hide a faint talker on the other.
        turns = np.stack([(speaks & (power > ABOVE_OTHER * other)).sum(1) for other in power - noise])
        self._turns[len(rows)] = turns = turns + self._turns.get(len(rows), 0)
        self._frames += count
        if np.minimum(turns, turns.T).max() >= max(LEAST_TURN_FRAMES, LEAST_TURN_SHARE * self._frames):
            raise UnusableError(
                "has different talkers on its channels, which must not be mixed. Choose the customer's side with "
                "--channel left or right (`channel` in Python and HTTP), or save that side as a mono file"
            )


def _downmix(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of the channels, after inverting those that are wired in opposite phase and would cancel."""
    # FFmpeg's own downmix would add 3 dB to stereo, and drop the fourth channel of six.
    centred = rows - rows.mean(axis=1, keepdims=True)
    norms = np.sqrt(np.einsum("ct,ct->c", centred, centred))
    loudest = norms.argmax()
    opposed = np.einsum("ct,t->c", centred, centred[loudest]) < OPPOSED_CORRELATION * norms * norms[loudest]
    rows[opposed != opposed[0]] *= -1
    return rows.mean(axis=0)
