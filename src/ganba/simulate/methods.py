"""The logical-access spoofing methods. A new one is a function and a line here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ganba.corpus.listing import SPLITS
from ganba.simulate import conversion, reshaping, vocoders
from ganba.simulate.analysis import Analysis
from ganba.simulate.frames import Samples

# Thresholds and the choice of model meet unknown methods in dev, and the final figures meet others in eval.
DEV_ALONE, EVAL_ALONE = ("dev",), ("eval",)


@dataclass(frozen=True)
class Resynthesis:
    """Remakes one of the target's own clips."""

    make: Callable[[Analysis, np.random.Generator], Samples]
    splits: tuple[str, ...] = SPLITS


@dataclass(frozen=True)
class Conversion:
    """Turns a clip of another speaker, the donor, into the target's voice."""

    make: Callable[[Analysis, conversion.Voice, np.random.Generator], Samples]
    splits: tuple[str, ...] = SPLITS


METHODS: dict[str, Resynthesis | Conversion] = {
    "A01": Resynthesis(vocoders.linear_prediction),
    "A02": Resynthesis(vocoders.mel_cepstral),
    "A03": Resynthesis(vocoders.harmonic_plus_noise),
    "A04": Resynthesis(vocoders.griffin_lim),
    "A05": Conversion(conversion.convert_by_vocoder),
    "A06": Resynthesis(vocoders.overlap_add, EVAL_ALONE),
    "A07": Conversion(conversion.convert_by_filter, EVAL_ALONE),
    "A08": Resynthesis(reshaping.phase_vocoder),
    "A09": Conversion(reshaping.unit_selection),
    "A10": Resynthesis(vocoders.channel_vocoder, DEV_ALONE),
    "A11": Resynthesis(reshaping.sinusoidal, DEV_ALONE),
}
