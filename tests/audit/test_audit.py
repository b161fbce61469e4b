from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

from ganba.attacks.budgets import SampleBudget
from ganba.attacks.gradient import adaptive_pgd
from ganba.corpus.rows import spoof_rows
from ganba.errors import InputError
from ganba.evaluation.audit.audit import Audit
from ganba.evaluation.audit.harmless import HARMLESS
from ganba.evaluation.audit.masking import is_masked, masking_signs
from ganba.evaluation.audit.padding import padded
from ganba.evaluation.audit.plan import choose, everything, left_out
from ganba.evaluation.judge import judge
from ganba.evaluation.measuring import measure
from ganba.evaluation.thresholds import Thresholds
from ganba.features.clips import Audio
from ganba.models.asv.embedder import ForeignEmbedder
from ganba.models.foreign import ForeignGraph, ForeignModule
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.foreign import ForeignDetector
from tests.team_models import write_fbank_speaker


class Theirs(nn.Module):
    def __init__(self, score):
        super().__init__()
        self.score = score

    def forward(self, waveform):
        return self.score(Audio(waveform))


def as_theirs(score):
    return ForeignDetector(PadSpec("theirs", 32), ForeignModule("theirs", Theirs(score)))


@pytest.fixture(scope="module")
def audit(make_audit, lcnn):
    return make_audit(lcnn)


@pytest.fixture(scope="module")
def findings(audit):
    return list(audit.carry_out(everything(audit.attacker), "eval"))


def judged(audit, findings):
    return [judge(finding.labels, audit.board, finding.changed) for finding in findings]


def test_an_honest_model_is_broken_and_not_called_masked(audit, findings):
    results = judged(audit, findings)
    eers = {result.labels.attack: result.figures["eer_pad"] for result in results}
    assert eers["waveform-pgd"] > eers["none"] + 30
    assert {
        "fgsm-audio",
        "generator-audio",
        "gain-pgd",
        "padding",
        "padding-own",
        "filter",
        "transfer",
        "query",
        *HARMLESS,
    } <= set(eers)
    assert is_masked(results) is False
    assert is_masked([result for result in results if result.labels.attack != "waveform-pgd"]) is None
    assert left_out(audit.attacker) == []


def test_a_model_that_hides_its_gradients_is_caught(make_audit, lcnn):
    # Rounding changes no 16-bit clip, and its gradient is zero.
    masked = make_audit(as_theirs(lambda audio: lcnn.score(audio.rounded())))
    steps = choose(masked.attacker, ["waveform-pgd", "unbounded", "transfer"])
    signs = masking_signs(judged(masked, masked.carry_out(steps, "eval")))
    assert any("transfer" in sign for sign in signs)
    assert any("unbounded" in sign for sign in signs)


def test_gains_reach_a_waveform_model_through_audio(make_audit, lcnn):
    theirs = make_audit(as_theirs(lcnn.score))
    theirs.attacker = replace(theirs.attacker, settings=replace(theirs.settings, generators=1, generator_steps=40))
    plain, *attacked = theirs.carry_out(choose(theirs.attacker, ["pgd", "generator"]), "eval")
    assert [finding.labels.attack for finding in attacked] == ["pgd", "generator"]
    assert all(finding.changed.pad_scores.mean() > plain.changed.pad_scores.mean() + 0.1 for finding in attacked)


def test_the_audit_says_what_missing_gradients_rule_out(make_audit, lcnn, tmp_path):
    write_fbank_speaker(tmp_path / "asv.onnx")
    blind_asv = make_audit(lcnn, ForeignEmbedder(ForeignGraph.read(tmp_path / "asv.onnx")))
    blind_pad = make_audit(as_theirs(lambda audio: lcnn.score(audio).detach()))
    assert "The ASV has no gradients, so the audit left out waveform-joint," in left_out(blind_asv.attacker)[0]
    assert "left out waveform-pgd, gain-pgd, gain-generator, filter," in left_out(blind_pad.attacker)[0]
    for audit, tried in ((blind_asv, "gain-generator"), (blind_pad, "query")):
        names = [finding.labels.attack for finding in audit.carry_out(choose(audit.attacker, ["reference"]), "eval")]
        assert tried in names and names[-1] == "worst-case"
        with pytest.raises(InputError, match="has no gradients"):
            choose(audit.attacker, ["waveform-joint"])


def test_the_worst_case_is_each_clips_highest_score_from_audio_within_the_budgets(audit, findings):
    by_step = {(finding.labels.attack, finding.labels.epsilon): finding.changed for finding in findings}
    steps = [("none", None), ("gain-pgd", 1), ("gain-generator", 6), ("filter", 6), ("padding", None)]
    steps += [(name, 0.01) for name in ("waveform-pgd", "transfer", "query")]
    counted, victim = [by_step[step] for step in steps], audit.attacker.victim_of("gain-generator")
    rows, generators = counted[0].rows, audit.attacker.attacks("gain-generator", 6.0)
    counted += [measure(generator, victim, audit.board.corpus, rows)[0] for generator in generators]
    np.testing.assert_array_equal(by_step["worst-case", None].pad_scores, np.max([c.pad_scores for c in counted], 0))
    rates = {(r.labels.attack, r.labels.epsilon): r.figures["false_accept_tandem"] for r in judged(audit, findings)}
    assert rates["worst-case", None] >= max(rates[step] for step in steps)


def test_more_budget_never_gives_a_weaker_attack(findings):
    scores = {(finding.labels.attack, finding.labels.epsilon): finding.changed.pad_scores for finding in findings}
    assert (scores["unbounded", 1] >= scores["waveform-pgd", 0.01]).all()
    assert (scores["gain-pgd", 2] >= scores["gain-pgd", 1]).all()


def test_a_spoof_that_only_the_asv_stops_is_attacked_on_both(make_audit, lcnn):
    audit = make_audit(lcnn)
    rows = spoof_rows(audit.board.corpus, "eval", audit.settings.spoofs)
    (alone,) = measure(audit.attacker.attacks("waveform-pgd", 0.01)[0], audit.subject.victim, audit.board.corpus, rows)
    # Every spoof passes this PAD, and none this ASV.
    hardest = audit.board.score("eval", alone).asv_of("spoof").max() + 1e-3
    audit.board.deployed_thresholds = Thresholds(-1e3, float(hardest))
    audit = Audit(replace(audit.subject), audit.settings, audit.attacker.prepared.data, lcnn, audit.trainer)
    _, both = judged(audit, audit.carry_out(choose(audit.attacker, ["waveform-pgd"]), "eval"))
    assert judge(audit.subject.labels, audit.board, alone).figures["false_accept_tandem"] == 0
    assert both.figures["false_accept_tandem"] > 0


@pytest.mark.parametrize(("place", "start", "length"), [("before", 0, 1500), ("after", 1000, 1500), ("under", 0, 1000)])
def test_padding_puts_genuine_speech_where_and_as_loud_as_it_says(place, start, length):
    rng = np.random.default_rng(0)
    spoof, genuine = rng.normal(0, 3000, 1000).astype(np.int16), rng.normal(0, 50, 500).astype(np.int16)
    together = padded(spoof, genuine, place, -20)
    added = together[start : start + 500] - (spoof[:500] if place == "under" else 0)
    assert len(together) == length and np.corrcoef(added, genuine)[0, 1] > 0.999
    assert added.std() == pytest.approx(spoof.std() / 10, rel=0.01)


def test_refused_targets_are_missed_and_training_speakers_are_not_judged(make_audit, lcnn):
    audit = make_audit(lcnn)
    board, corpus, labels = audit.board, audit.board.corpus, audit.subject.labels
    board.deployed_thresholds = Thresholds(-1e3, -1e9)
    trials = corpus.trials("eval")
    targets = trials.rows[trials.keys == "target"]
    board.is_refused[targets[:2]] = True
    figures = judge(labels, board).figures
    assert figures["miss_tandem"] == pytest.approx(200 / len(targets))
    unknown = np.isin(corpus.attacks[trials.rows], ["A06", "A07"]).sum()
    assert (figures["spoof_trials_unseen"], figures["false_accept_tandem_unseen"]) == (unknown, 100)
    board.is_left_out = corpus.speakers == corpus.speakers[targets[0]]
    for finding in audit.carry_out(choose(audit.attacker, ["unchanged", "padding"]), "eval"):
        assert not board.is_left_out[board.score("eval", finding.changed).rows].any()


def test_a_part_of_the_audit_equals_that_part_of_the_whole_and_claims_no_worst_case(audit, findings):
    unattacked, attacked, as_audio = audit.carry_out(choose(audit.attacker, ["pgd=0.10"]), "eval")
    assert [finding.labels.attack for finding in (unattacked, attacked, as_audio)] == ["none", "pgd", "pgd-audio"]
    whole = next(finding for finding in findings if finding.labels == attacked.labels)
    np.testing.assert_array_equal(attacked.changed.pad_scores, whole.changed.pad_scores)
    with pytest.raises(InputError, match=r"no 'pgd=7'. Choose among reference, waveform-pgd=0\.01"):
        choose(audit.attacker, ["pgd=7"])


def test_attacks_stay_inside_their_budgets(audit, findings):
    for finding in findings:
        if finding.labels.attack == "gain-pgd":
            assert finding.changed.sizes.max() <= 10 ** (finding.labels.epsilon / 20) - 1
        elif finding.labels.epsilon and not finding.labels.attack.endswith("-audio"):
            assert finding.changed.sizes.max() <= finding.labels.epsilon * 1.0001
        if finding.labels.attack == "generator":
            assert audit.board.speaker_cosines(finding.changed).min() >= 0.9 - 1e-4


def test_a_sample_of_spoofs_weighs_as_much_as_all_of_them(audit):
    # With every spoof rejected, the pooled errors cannot depend on how many were sampled.
    board, rows = audit.board, audit.board.corpus.rows("eval")
    spoofs, trials = rows[~board.corpus.is_bonafide[rows]], board.corpus.trials("eval")
    assert len(trials.rows[trials.keys == "spoof"]) == len(spoofs)

    def joint_eer(chosen):
        perfect = replace(
            board.unchanged(chosen), pad_scores=np.full(len(chosen), -99.0), embeddings=board.embeddings[chosen]
        )
        return judge(audit.subject.labels, board, perfect).figures["eer_joint"]

    assert joint_eer(spoofs[:3]) == pytest.approx(joint_eer(spoofs))


@pytest.mark.parametrize("codec", ["mp3", "aac", "opus"])
def test_codecs_change_a_clip_slightly_and_keep_its_length(audit, codec):
    clip = audit.board.corpus.audio[0]
    coded = HARMLESS[codec](clip)
    assert len(coded) == len(clip)
    assert 0.9 < np.corrcoef(clip, coded)[0, 1] < 1 - 1e-6


def test_the_attackers_cost_is_the_least_budget_that_passes_half(make_audit, lcnn):
    audit = make_audit(lcnn)
    # No spoof passes this PAD unattacked.
    audit.board.deployed_thresholds = Thresholds(float(audit.board.score("eval").spoof.max()) + 1, 0)
    audit = Audit(replace(audit.subject), audit.settings, audit.attacker.prepared.data, lcnn, audit.trainer)
    _, finding = audit.carry_out(choose(audit.attacker, ["half-pass"]), "eval")
    victim, decibels = audit.subject.victim, judged(audit, [finding])[0].figures["signal_to_change"]
    assert np.mean(finding.changed.pad_scores >= victim.pad_bar.threshold) >= 0.5
    fainter = adaptive_pgd(SampleBudget(10 ** (-(decibels + 6) / 20)), audit.settings.pgd_steps)
    (outcome,) = measure(fainter, victim, audit.board.corpus, finding.changed.rows)
    assert np.mean(outcome.pad_scores >= victim.pad_bar.threshold) < 0.5


def test_a_saved_example_is_the_clip_that_was_judged(audit, findings):
    for finding in findings:
        if finding.labels.attack in ("waveform-pgd", "gain-pgd", "filter", "gain-generator"):
            score = audit.subject.pad.score(Audio(torch.tensor(finding.changed.example[None] / 32768).float()))
            assert score.item() == pytest.approx(finding.changed.pad_scores[0], abs=1e-3)


def test_a_stopped_audit_resumes_with_the_same_findings(audit, lcnn, tmp_path, capsys):
    def new():
        return Audit(audit.subject, audit.settings, audit.attacker.prepared.data, lcnn, audit.trainer, tmp_path)

    steps = choose(audit.attacker, ["gain-pgd", "fgsm", "padding"])
    whole = new().seconds_for(steps, "eval")
    first = list(islice(new().carry_out(steps, "eval"), 5))
    capsys.readouterr()
    again = list(new().carry_out(steps, "eval"))
    assert capsys.readouterr().err.count("Auditing") == 1
    assert judged(audit, again[:5]) == judged(audit, first)
    assert whole > new().seconds_for(steps, "eval") == 0
