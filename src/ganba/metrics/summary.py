"""Every metric that a file of labelled scores allows."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ganba.errors import InputError
from ganba.metrics.bootstrap import eer_interval
from ganba.metrics.cells import NO_ATTACK, Key
from ganba.metrics.costs import act_dcf, cllr, min_adcf, min_dcf
from ganba.metrics.curves import ErrorCurve, Floats, eer, error_curve
from ganba.metrics.inversion import inversion_warning_at
from ganba.metrics.reading import AsvScores, LabelledScores
from ganba.metrics.tandem import min_tdcf, teer

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Detection:
    """Scores, with the trials that they should accept and those that they should reject."""

    scores: Floats
    positive: Mask
    negative: Mask

    def curve(self) -> ErrorCurve:
        return error_curve(self.scores[self.positive], self.scores[self.negative])

    def interval(self, speakers: NDArray[np.intp], seed: int) -> tuple[float, float]:
        classes = self.scores[self.positive], self.scores[self.negative]
        return eer_interval(*classes, speakers[self.positive], speakers[self.negative], seed)


@dataclass(frozen=True)
class Summary:
    """Metrics by their names in the JSON output. Every EER is kept as a `Detection`, for its curve and interval."""

    detections: dict[str, Detection] = field(default_factory=dict)
    attacks: dict[str, Detection] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def summarise(trials: LabelledScores, asv: AsvScores | None = None, cm_weight: float = 1.0) -> Summary:
    """`asv` adds min t-DCF. Paired scores with no SASV column are fused as ASV + `cm_weight` × PAD."""
    summary = Summary()
    scores = dict(trials.scores)
    speaker_trials = trials.has(Key.TARGET) or trials.has(Key.NONTARGET)
    if not speaker_trials and not scores.keys() & {"score", "cm_score"}:
        raise InputError(f"{trials.path} has ASV scores, so its labels must be target, nontarget and spoof.")
    if "score" in scores:
        scores.setdefault("sasv_score" if speaker_trials else "cm_score", scores.pop("score"))
    pad, paired_asv = scores.get("cm_score"), scores.get("asv_score") if speaker_trials else None
    joint = scores.get("sasv_score", paired_asv) if speaker_trials else None

    if pad is not None:
        _add_countermeasure(summary, trials, pad)
        classes = pad[trials.keys != Key.SPOOF], pad[trials.keys == Key.SPOOF]
        if paired_asv is not None:
            trials.require(Key.TARGET, Key.NONTARGET)
            own_asv = trials.by_speaker_key(paired_asv)
            asv = asv or own_asv
            summary.values["teer"] = teer(*classes, *own_asv)
            summary.detections["asv_eer"] = Detection(
                paired_asv, trials.keys == Key.TARGET, trials.keys == Key.NONTARGET
            )
            if "sasv_score" not in scores:
                joint = _fuse(paired_asv, pad, cm_weight)
                summary.warnings.append(
                    f"There is no sasv_score column, so the SASV EERs and a-DCF are those of asv_score + {cm_weight:g} "
                    "× cm_score. Set the weight with --cm-weight."
                )
        if asv is not None:
            tdcf = min_tdcf(*classes, *asv)
            summary.values.update(min_tdcf_2019=tdcf.form_2019, min_tdcf_2021=tdcf.form_2021)
    elif asv is not None:
        raise InputError(f"t-DCF needs a countermeasure's scores, but {trials.path} holds those of speaker trials.")
    if joint is not None:
        _add_verifier(summary, trials, joint)
    summary.values.update({name: detection.curve().eer for name, detection in summary.detections.items()})
    _add_warnings(summary, trials, asv)
    return summary


def _fuse(asv: Floats, pad: Floats, weight: float) -> Floats:
    rejected = np.isneginf(asv) | np.isneginf(pad)
    return np.where(rejected, -np.inf, np.where(rejected, 0, asv) + weight * np.where(rejected, 0, pad))


def _add_countermeasure(summary: Summary, trials: LabelledScores, scores: Floats) -> None:
    is_spoof = trials.keys == Key.SPOOF
    trials.require(Key.BONAFIDE if is_spoof.all() else Key.SPOOF)
    summary.detections["eer"] = Detection(scores, ~is_spoof, is_spoof)
    classes = scores[~is_spoof], scores[is_spoof]
    summary.values.update(min_dcf=min_dcf(*classes), act_dcf=act_dcf(*classes), cllr=cllr(*classes))
    _add_attacks(summary, trials, scores, ~is_spoof)


def _add_verifier(summary: Summary, trials: LabelledScores, scores: Floats) -> None:
    trials.require(Key.TARGET, Key.NONTARGET)
    is_target = trials.keys == Key.TARGET
    impostors = Detection(scores, is_target, trials.keys == Key.NONTARGET)
    if "eer" not in summary.detections:
        summary.detections["eer"] = impostors
        _add_attacks(summary, trials, scores, is_target)
    if trials.has(Key.SPOOF):
        summary.detections["sasv_eer"] = Detection(scores, is_target, ~is_target)
        summary.detections["sv_eer"] = impostors
        summary.detections["spf_eer"] = Detection(scores, is_target, trials.keys == Key.SPOOF)
        summary.values["min_adcf"] = min_adcf(*trials.by_speaker_key(scores))


def _add_attacks(summary: Summary, trials: LabelledScores, scores: Floats, positive: Mask) -> None:
    if trials.attacks is None:
        return
    is_spoof = trials.keys == Key.SPOOF
    for attack in sorted(set(trials.attacks[is_spoof].tolist()) - {"", NO_ATTACK}):
        summary.attacks[attack] = Detection(scores, positive, is_spoof & (trials.attacks == attack))


def _add_warnings(summary: Summary, trials: LabelledScores, asv: AsvScores | None) -> None:
    rates = {"The scores": summary.values["eer"]}
    if asv is not None:
        rates["The ASV scores"] = eer(asv.target, asv.nontarget)
    if "sasv_eer" in summary.values and summary.detections["eer"] is not summary.detections["sv_eer"]:
        rates["The SASV scores"] = summary.values["sasv_eer"]
    for subject, rate in rates.items():
        if warning := inversion_warning_at(rate, subject):
            summary.warnings.append(warning)
    if len(trials.subsets) > 1:
        summary.warnings.append(
            f"The subsets {', '.join(trials.subsets)} are pooled. The challenge's figures are of eval alone."
        )
    if math.isinf(summary.values.get("cllr", 0)):
        summary.warnings.append("Cllr is infinite, because a trial has an infinite score of the wrong sign.")
    if math.isnan(summary.values.get("min_tdcf_2019", 0)):
        summary.warnings.append(
            "t-DCF cannot be normalised: the ASV rejects every spoof, or costs more than rejecting everybody."
        )
