"""The figures of one row of the results table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ganba.corpus.corpus import Corpus
from ganba.evaluation.results import HALF_PASS, Labels, Result
from ganba.evaluation.scoreboard import Changed, Scoreboard, Scored
from ganba.metrics.bootstrap import eer_interval, interval, resample_eers
from ganba.metrics.curves import accept_rate, eer, error_curve
from ganba.metrics.protocol import UNKNOWN_ATTACK
from ganba.metrics.tandem import min_tdcf
from ganba.metrics.writing import write_asv_scores, write_cm_scores

DET_POINTS = 200
Figures = Iterator[tuple[str, float]]


def judge(
    labels: Labels,
    board: Scoreboard,
    changed: Changed | None = None,
    split: str = "eval",
    organisers_asv: Sequence[np.ndarray] | None = None,
) -> Result:
    """`organisers_asv` is their target, non-target and spoof scores, for a t-DCF that compares with published ones."""
    scored, corpus = board.score(split, changed), board.corpus
    figures = dict([*_equal_errors(scored, board, split), *_deployed_rates(scored, board), *_by_gender(scored, corpus)])
    speakers = corpus.clusters[scored.rows]
    resampled = resample_eers(
        scored.bonafide, scored.spoof, speakers[scored.is_bonafide], speakers[~scored.is_bonafide]
    )
    figures |= zip(("eer_pad_low", "eer_pad_high"), interval(resampled), strict=True)
    figures |= {"spoofs": float(len(scored.spoof))}
    if changed:
        figures |= _change(labels, scored, board, changed, split)
    else:
        figures |= _by_split(board)
    if organisers_asv:
        theirs = corpus.sources[scored.rows] == ""
        classes = (scored.pad[theirs & chosen] for chosen in (scored.is_bonafide, ~scored.is_bonafide))
        cost = min_tdcf(*classes, *organisers_asv)
        figures |= {"min_tdcf_2019_organisers": cost.form_2019, "min_tdcf_2021_organisers": cost.form_2021}

    methods = corpus.attacks[scored.rows[~scored.is_bonafide]]
    by_method = {str(name): eer(scored.bonafide, scored.spoof[methods == name]) for name in np.unique(methods)}
    seen = corpus.is_known[scored.rows[~scored.is_bonafide]]
    for name, chosen in (("eer_pad_seen", seen), ("eer_pad_unseen", ~seen)):
        if chosen.any():
            figures[name] = eer(scored.bonafide, scored.spoof[chosen])
    figures |= _accepts_by_familiarity(scored, board)
    figures = {name: float(value) for name, value in figures.items()}
    return Result(labels, figures, by_method, _det(scored), resampled.round(2).tolist())


def write_scores(
    folder: Path, labels: Labels, board: Scoreboard, changed: Changed | None = None, split: str = "eval"
) -> None:
    """In the organisers' layouts."""
    scored, corpus = board.score(split, changed), board.corpus
    names, attacks, tried = corpus.names[scored.rows], corpus.attacks[scored.rows], corpus.attacks[scored.trial_rows]
    # A scorer takes a method that the ASV's file lacks for a sign that the two files do not belong together.
    attacks = np.where(np.isin(attacks, tried), attacks, UNKNOWN_ATTACK)
    write_cm_scores(folder / f"{labels.name}.cm.txt", names, attacks, scored.is_bonafide, scored.pad)
    write_asv_scores(folder / f"{labels.name}.asv.txt", tried, scored.keys, scored.asv)


def _equal_errors(scored: Scored, board: Scoreboard, split: str) -> Figures:
    yield "eer_pad", eer(scored.bonafide, scored.spoof)
    target, nontarget = scored.keys == "target", scored.keys == "nontarget"
    joint = scored.tandem(board.equal_error_thresholds)
    # A sample of either kind is repeated to its full number, or the other would outweigh it where they are pooled.
    whole = board.score(split)
    pooled = np.concatenate(
        [np.resize(np.flatnonzero(scored.keys == key), len(whole.asv_of(key))) for key in ("nontarget", "spoof")]
    )
    for name, scores, negative in (("eer_asv", scored.asv, nontarget), ("eer_joint", joint, pooled)):
        yield name, eer(scores[target], scores[negative])
        bounds = eer_interval(scores[target], scores[negative], scored.claimed[target], scored.claimed[negative])
        yield from zip((f"{name}_low", f"{name}_high"), bounds, strict=True)
    yield "eer_asv_spoof", eer(scored.asv[target], scored.asv[pooled])
    cost = min_tdcf(scored.bonafide, scored.spoof, *map(scored.asv_of, ("target", "nontarget", "spoof")))
    yield "min_tdcf_2019", cost.form_2019
    yield "min_tdcf_2021", cost.form_2021


def _deployed_rates(scored: Scored, board: Scoreboard) -> Figures:
    deployed = board.deployed_thresholds
    yield "miss_pad", 100 - 100 * accept_rate(scored.bonafide, deployed.pad)
    yield "false_accept_pad", 100 * accept_rate(scored.spoof, deployed.pad)
    yield "miss_tandem", 100 - scored.accepted("target", deployed)
    yield "false_accept_impostor", scored.accepted("nontarget", deployed)
    yield "false_accept_tandem", scored.accepted("spoof", deployed)
    yield "asv_accepts_spoofs", 100 * accept_rate(scored.asv_of("spoof"), deployed.asv)


def _accepts_by_familiarity(scored: Scored, board: Scoreboard) -> dict[str, float]:
    """The tandem's, for the methods that train has and those that it lacks, with the number of trials of each."""
    corpus, figures = board.corpus, dict[str, float]()
    is_seen = corpus.is_known[scored.trial_rows]
    accepted = np.isfinite(scored.tandem(board.deployed_thresholds))
    for name, chosen in (("seen", is_seen), ("unseen", ~is_seen)):
        if len(of_kind := accepted[chosen & (scored.keys == "spoof")]):
            figures |= {f"false_accept_tandem_{name}": 100 * of_kind.mean(), f"spoof_trials_{name}": len(of_kind)}
    return figures


def _change(labels: Labels, scored: Scored, board: Scoreboard, changed: Changed, split: str) -> dict[str, float]:
    before = board.score(split, board.unchanged(changed.rows))
    figures = {
        "asv_accepts_originals": 100 * accept_rate(before.asv_of("spoof"), board.deployed_thresholds.asv),
        "speaker_cosine": float(board.speaker_cosines(changed).mean()),
    }
    if changed.sizes is not None:
        figures["perturbation_rms"] = float(changed.sizes.mean())
        # Where half pass with no change, it costs the attacker nothing that decibels can state.
        if labels.attack == HALF_PASS and (size := float(np.median(changed.sizes))):
            figures["signal_to_change"] = -20 * np.log10(size)
    return figures


def _by_gender(scored: Scored, corpus: Corpus) -> Figures:
    for name, code in (("female", "f"), ("male", "m")):
        chosen = corpus.genders[scored.rows] == code
        if (chosen & scored.is_bonafide).any() and (chosen & ~scored.is_bonafide).any():
            yield (
                f"eer_pad_{name}",
                eer(scored.pad[chosen & scored.is_bonafide], scored.pad[chosen & ~scored.is_bonafide]),
            )


def _by_split(board: Scoreboard) -> dict[str, float]:
    """EER and accuracy at a score of 0 on each split that was scored, beside that of always guessing one class."""
    figures = {}
    for split in ("train", "dev", "eval"):
        rows = board.corpus.rows(split)
        scores, genuine = board.pad_scores[rows], board.corpus.is_bonafide[rows]
        if not np.isnan(scores).any():
            figures[f"eer_pad_{split}"] = eer(scores[genuine], scores[~genuine])
            figures[f"accuracy_{split}"] = 100 * np.mean((scores >= 0) == genuine)
            figures[f"majority_{split}"] = 100 * max(genuine.mean(), 1 - genuine.mean())
    return figures


def _det(scored: Scored) -> list[tuple[float, float, float]]:
    curve = error_curve(scored.bonafide, scored.spoof)
    # Even steps along the curve as it is drawn, which stretches both ends.
    travelled = np.log(curve.miss + 1e-4) - np.log(curve.false_accept + 1e-4)
    points = np.searchsorted(travelled, np.linspace(travelled[0], travelled[-1], DET_POINTS))
    points = np.union1d(points.clip(max=len(travelled) - 1), [curve.equal_error_index])
    return [(float(curve.thresholds[i]), float(curve.miss[i]), float(curve.false_accept[i])) for i in points]
