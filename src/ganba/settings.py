"""The settings of the networks, attacks and recipes.

These are plain dataclasses, so that training needs no validation library. pydantic reads the limits in their metadata
when they come from `params.yaml`.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


def limited(**limits: Any) -> Any:
    return field(metadata=limits)


@dataclass(frozen=True)
class PadSettings:
    window_frames: int = limited(ge=32, le=3000, multiple_of=2)
    lcnn_widths: tuple[int, ...] = limited(min_length=3, max_length=11)
    steps: int = limited(ge=1)
    batch_size: int = limited(ge=4)
    learning_rate: float = limited(gt=0)

    def __post_init__(self) -> None:
        if len(self.lcnn_widths) % 2 == 0 or min(self.lcnn_widths) < 1:
            raise ValueError("lcnn_widths must be the stem's width and then a pair for each stage, all positive")


@dataclass(frozen=True)
class PretrainedSettings:
    encoder: str = limited(min_length=1)
    revision: str | None = limited()
    layers: int = limited(ge=1)
    window_frames: int = limited(ge=32, le=3000, multiple_of=2)
    windows: int = limited(ge=20, le=200_000)
    fine_tuning_steps: int = limited(ge=0)
    learning_rate: float = limited(gt=0)


@dataclass(frozen=True)
class AsvSettings:
    network: Literal["tdnn", "compact-tdnn"] = limited()
    width: int = limited(ge=8)
    lda_size: int = limited(ge=2)
    crop_frames: int = limited(ge=20)
    steps: int = limited(ge=1)
    batch_size: int = limited(ge=4)
    learning_rate: float = limited(gt=0)
    margin: float = limited(ge=0, lt=1)
    bvector_steps: int = limited(ge=1)
    room_share: float = limited(ge=0, le=1)
    cohort: int = limited(ge=0, le=10_000)


@dataclass(frozen=True)
class GanbaSettings:
    alpha: float = limited(gt=1)
    beta: float = limited(ge=0)
    learning_rate: float = limited(gt=0)
    crop_frames: int = limited(ge=32, multiple_of=2)
    batch_size: int = limited(ge=1)
    steps: int = limited(ge=1)


@dataclass(frozen=True)
class StudentSettings:
    asv_steps: int = limited(ge=1)
    warm_up_steps: int = limited(ge=0)
    steps: int = limited(ge=1)


@dataclass(frozen=True)
class DefenceSettings:
    steps: int = limited(ge=1)
    learning_rate: float = limited(gt=0)
    epsilon: float = limited(gt=0)
    pgd_steps: int = limited(ge=1)
    train_asv: bool = limited()


@dataclass(frozen=True)
class RobustSettings:
    network: str = limited()
    window_frames: int = limited(ge=32, le=3000, multiple_of=2)
    floor_decibels: float | None = limited(gt=0, le=80)
    steps: int = limited(ge=1)
    batch_size: int = limited(ge=4)
    learning_rate: float = limited(gt=0)
    attack_steps: int = limited(ge=1)
    waveform_budget: float = limited(gt=0)
    epsilon: float = limited(gt=0)
    waveform_share: float = limited(ge=0, le=1)
    spectrogram_share: float = limited(ge=0, le=1)
    blurred_share: float = limited(ge=0, le=1)
    generator_share: float = limited(ge=0, le=1)
    generator_life: int = limited(ge=1)
    filter_share: float = limited(ge=0, le=1)
    background_share: float = limited(ge=0, lt=1)
    other_spoof_share: float = limited(ge=0, le=1)
    elsewhere_share: float = limited(ge=0, le=1)
    noisy_share: float = limited(ge=0, le=1)
    eight_bit_share: float = limited(ge=0, le=1)
    mixed_share: float = limited(ge=0, le=1)

    def __post_init__(self) -> None:
        names = [f"{attack}_share" for attack in ("waveform", "spectrogram", "blurred", "generator", "filter")]
        if round(sum(getattr(self, name) for name in names), 6) > 1:
            raise ValueError(f"{', '.join(names)} add up to over 1")


@dataclass(frozen=True)
class AuditSettings:
    spoofs: int | None = limited(ge=1)
    pgd_steps: int = limited(ge=1)
    restarts: int = limited(ge=1)
    generators: int = limited(ge=1)
    generator_steps: int = limited(ge=1)
    filter_steps: int = limited(ge=1)
    queries: int = limited(ge=1)
    epsilons: tuple[float, ...] = limited()
    waveform_budgets: tuple[float, ...] = limited()

    def __post_init__(self) -> None:
        if min((*self.epsilons, *self.waveform_budgets), default=1) <= 0:
            raise ValueError("epsilons and waveform_budgets must be positive")
