"""The logical-access spoofing methods. A new one is a function and a line here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ganba.simulate import conversion, vocoders
from ganba.simulate.analysis import Analysis
from ganba.simulate.frames import Samples


@dataclass(frozen=True)
class Resynthesis:
    """Remakes one of the target's own clips."""

    make: Callable[[Analysis, np.random.Generator], Samples]
    eval_only: bool = False


@dataclass(frozen=True)
class Conversion:
    """Turns a clip of another speaker, the donor, into the target's voice."""

    make: Callable[[Analysis, conversion.Voice, np.random.Generator], Samples]
    eval_only: bool = False


METHODS: dict[str, Resynthesis | Conversion] = {
    "A01": Resynthesis(vocoders.linear_prediction),
    "A02": Resynthesis(vocoders.mel_cepstral),
    "A03": Resynthesis(vocoders.harmonic_plus_noise),
    "A04": Resynthesis(vocoders.griffin_lim),
    "A05": Conversion(conversion.convert_by_vocoder),
    "A06": Resynthesis(vocoders.overlap_add, eval_only=True),
    "A07": Conversion(conversion.convert_by_filter, eval_only=True),
}
