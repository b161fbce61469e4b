"""What genuine traffic looked like, for `ganba drift`, calls and enrolment. A bundle holds dev's, under `about`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganba.errors import InputError
from ganba.runtime.manifest import Manifest
from ganba.runtime.tone import BANDS_HZ, measure_tone

FORMAT_VERSION = 1
ABOUT_KEY = "dev_reference"
MEASURES = ("pad_score", "asv_score", *BANDS_HZ)
QUANTILES = 100
SAME_SPEAKER_KEY = "lowest_same_speaker"
# A caller's stretches differ less than dev's clips, which are shorter and of many people.
STRETCH_SPREAD_SHARE = 0.6
# In the units of a log-likelihood ratio, for a bundle of version 0.1.
PLAINLY_DIFFERENT = 5.0


@dataclass(frozen=True)
class Sample:
    """Sorted `values` that stand for `count` measurements."""

    values: NDArray[np.float64]
    count: int

    @classmethod
    def of(cls, values: ArrayLike) -> "Sample":
        ordered = np.sort(np.asarray(values, np.float64))
        return cls(ordered, len(ordered))

    def share_below(self, threshold: float) -> float:
        return float(np.mean(self.values < threshold))


def samples_of(decisions: Sequence[Mapping[str, Any]]) -> dict[str, Sample]:
    columns = {name: [decision[name] for decision in decisions if name in decision] for name in MEASURES}
    return {name: Sample.of(column) for name, column in columns.items() if column}


def describe_dev(pad: ArrayLike, asv: ArrayLike, clips: Iterable[NDArray[np.float32]]) -> dict[str, Any]:
    """The entry for `about`, from the calibrated scores of bona fide clips, those of target trials, and some clips."""
    samples = {"pad_score": Sample.of(pad), "asv_score": Sample.of(asv)} | samples_of(list(map(measure_tone, clips)))
    summaries = {}
    for name, sample in samples.items():
        kept = min(QUANTILES, sample.count)
        values = sample.values[((np.arange(kept) + 0.5) * sample.count / kept).astype(int)]
        summaries[name] = {"count": sample.count, "values": values.round(4).tolist()}
    return {ABOUT_KEY: {"format_version": FORMAT_VERSION, "measures": summaries}}


def dev_samples(manifest: Manifest) -> dict[str, Sample]:
    """Empty for a bundle that was exported without them."""
    if (stored := manifest.about.get(ABOUT_KEY)) is None:
        return {}
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(f"The bundle's dev scores have format {stored['format_version']}. Upgrade ganba.")
    return {name: Sample(np.array(one["values"]), one["count"]) for name, one in stored["measures"].items()}


def stretch_spread(manifest: Manifest, measure: str) -> float:
    """The deviation of scores along a genuine call. Without dev's scores it is 0, which forgives nothing."""
    sample = dev_samples(manifest).get(measure)
    return STRETCH_SPREAD_SHARE * float(sample.values.std()) if sample else 0.0


def lowest_same_speaker(manifest: Manifest) -> float:
    """The ASV score under which two recordings are plainly of different people."""
    return manifest.about.get(SAME_SPEAKER_KEY, min(manifest.asv_threshold, 0) - PLAINLY_DIFFERENT)
