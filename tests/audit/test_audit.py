from dataclasses import replace

import numpy as np
import pytest
from torch import nn

from ganba.errors import InputError
from ganba.evaluation.audit.harmless import HARMLESS
from ganba.evaluation.audit.masking import is_masked, masking_signs
from ganba.evaluation.audit.plan import choose, everything, left_out
from ganba.evaluation.judge import judge
from ganba.evaluation.measuring import measure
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
    assert {"fgsm-audio", "generator-audio", "waveform-joint", "filter", "transfer", "query", *HARMLESS} <= set(eers)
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
    assert "left out waveform-pgd, pgd, fgsm, generator," in left_out(blind_pad.attacker)[0]
    for audit, tried in ((blind_asv, "generator"), (blind_pad, "query")):
        names = [finding.labels.attack for finding in audit.carry_out(choose(audit.attacker, ["reference"]), "eval")]
        assert tried in names and names[-1] == "worst-case"
        with pytest.raises(InputError, match="has no gradients"):
            choose(audit.attacker, ["waveform-joint"])


def test_the_worst_case_is_each_clips_highest_reference_score(audit, findings):
    by_name = {finding.labels.attack: finding.changed for finding in findings}
    references = [by_name[name] for name in ("none", "waveform-pgd", "pgd", "generator")]
    rows, generators = references[0].rows, audit.attacker.attacks("generator", None)
    references += [measure(generator, audit.subject.victim, audit.board.corpus, rows)[0] for generator in generators]
    np.testing.assert_array_equal(by_name["worst-case"].pad_scores, np.max([r.pad_scores for r in references], axis=0))
    rates = {result.labels.attack: result.figures["false_accept_tandem"] for result in judged(audit, findings)}
    assert rates["worst-case"] >= max(rates[name] for name in ("none", "waveform-pgd", "pgd", "generator"))


def test_a_part_of_the_audit_equals_that_part_of_the_whole_and_claims_no_worst_case(audit, findings):
    unattacked, attacked, as_audio = audit.carry_out(choose(audit.attacker, ["pgd=0.10"]), "eval")
    assert [finding.labels.attack for finding in (unattacked, attacked, as_audio)] == ["none", "pgd", "pgd-audio"]
    whole = next(finding for finding in findings if finding.labels == attacked.labels)
    np.testing.assert_array_equal(attacked.changed.pad_scores, whole.changed.pad_scores)
    with pytest.raises(InputError, match=r"no 'pgd=7'. Choose among reference, waveform-pgd=0\.01"):
        choose(audit.attacker, ["pgd=7"])


def test_attacks_stay_inside_their_budgets(audit, findings):
    for finding in findings:
        if finding.labels.epsilon and not finding.labels.attack.endswith("-audio"):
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
