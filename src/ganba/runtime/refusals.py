"""Why a clip gets no score: the codes that `gate.onnx` gives, and the limits behind them."""

from enum import IntEnum

MIN_SPEECH_SECONDS = 0.3


class Refusal(IntEnum):
    NONE = 0
    NOT_FINITE = 1
    SILENT = 2
    TOO_LITTLE_SPEECH = 3
    NOT_SPEECH = 4
    TELEPHONE_BAND = 5


CAUSES = {
    Refusal.NOT_FINITE: "holds NaN, infinite or absurdly large samples. Export it again from its source",
    Refusal.SILENT: "is silent. Check the microphone and record it again",
    Refusal.TOO_LITTLE_SPEECH: f"holds too little speech (under {MIN_SPEECH_SECONDS:g} s). Record a whole sentence",
    Refusal.NOT_SPEECH: "holds tones or noise, not speech. Give a recording of someone speaking",
    Refusal.TELEPHONE_BAND: "is telephone-band audio, with nothing above 4 kHz. Record it at 16 kHz or more",
}
