"""Settings of the classical countermeasures."""

import math
from dataclasses import asdict, dataclass

from ganba.errors import InputError


@dataclass(frozen=True)
class ClassicalConfig:
    gmm_components: int = 512
    # EM passes over all training frames.
    gmm_passes: int = 10
    # The SVMs' penalty on margin errors, C.
    svm_penalty: float = 1.0
    # The kernel matrix takes 8 bytes times the square of this, so a larger training set is sampled down to it.
    svm_max_clips: int = 8000
    adaboost_rounds: int = 20

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not 0 < value < math.inf:
                raise InputError(f"{name} is {value}; it must be positive and finite.")
        if self.svm_max_clips < 2:
            raise InputError(f"svm_max_clips is {self.svm_max_clips}; it must be at least 2, a clip of each class.")
