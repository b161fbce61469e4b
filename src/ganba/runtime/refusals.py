"""Why a clip gets no score: the codes that `gate.onnx` gives, and the limits behind them."""

from enum import IntEnum

LARGEST_SAMPLE = 1e6
MIN_SPEECH_SECONDS = 0.3
# A voice takes more than a word to tell. These count the 0.1 s on either side of speech too.
MIN_VERIFICATION_SECONDS, MIN_ENROLMENT_SECONDS = 1.0, 2.0


class Refusal(IntEnum):
    NONE = 0
    NOT_FINITE = 1
    SILENT = 2
    TOO_LITTLE_SPEECH = 3
    NOT_SPEECH = 4
    TELEPHONE_BAND = 5
    WIDE_BAND = 6


CAUSES = {
    Refusal.NOT_FINITE: "holds NaN, infinite or absurdly large samples. Export it again from its source",
    Refusal.SILENT: "is silent. Check the microphone and record it again",
    Refusal.TOO_LITTLE_SPEECH: f"holds too little speech (under {MIN_SPEECH_SECONDS:g} s). Record a whole sentence",
    Refusal.NOT_SPEECH: "holds tones or noise, not speech. Give a recording of someone speaking",
    Refusal.TELEPHONE_BAND: (
        "is telephone-band audio, with nothing above 4 kHz, which this bundle was not trained for. Record it at 16 kHz "
        "or more, or train one with telephone_share: 0.3, as the speech profile does"
    ),
    Refusal.WIDE_BAND: "is wide-band audio, and this bundle was trained on telephone audio alone. Convert it to 8 kHz",
}
