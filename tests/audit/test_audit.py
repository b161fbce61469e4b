import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.corpus import Corpus
from ganba.corpus.ingest import ingest
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.evaluation.audit.audit import Audit
from ganba.evaluation.audit.external import has_gradients, hear_module, hear_onnx
from ganba.evaluation.audit.harmless import HARMLESS
from ganba.evaluation.audit.masking import is_masked, masking_signs
from ganba.evaluation.audit.plan import carry_out, choose, everything
from ganba.evaluation.audit.victim import Victim
from ganba.evaluation.judge import judge
from ganba.evaluation.pad_scores import score_held_out
from ganba.evaluation.results import Labels
from ganba.evaluation.scoring import over_clips
from ganba.evaluation.tandem import Tandem
from ganba.export.graph import export_graph
from ganba.features.clips import Audio
from ganba.models.asv.verifier import Verifier
from ganba.settings import AuditSettings, PadSettings
from ganba.simulate.corpus import simulate_corpus
from ganba.simulate.talkers import synthesise_talkers
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer
from ganba.training.pad import train_pad

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    synthesise_talkers(folder / "talkers", 10, 6, 0, "t")
    simulate_corpus(read_speakers(folder / "talkers"), folder / "LA", "LA", 0, 2, 2, workers=1)
    ingest(read_asvspoof(folder / "LA", "LA"), folder / "corpus")
    corpus, trainer = Corpus(folder / "corpus"), Trainer("test", CPU, 0)
    data = TrainCrops.of(corpus, CPU)
    pad = train_pad("lcnn", data, PadSettings(32, (4, 4, 8), 150, 16, 0.003), trainer)
    verifier = Verifier(16, 8).eval().requires_grad_(False)
    embeddings = over_clips(verifier.embed, corpus.audio, np.arange(len(corpus)), CPU, "")
    tandem = Tandem(corpus, score_held_out(pad, corpus, CPU), verifier, "plda", embeddings)
    settings = AuditSettings(8, 12, 1, 2, 5, 3, 5, (), ())
    return Audit(Victim.of(Labels("lcnn", "plda"), tandem, pad), data, pad, settings, trainer)


@pytest.fixture(scope="module")
def findings(audit):
    return list(carry_out(audit, everything(audit), "eval"))


def judged(audit, findings):
    return [judge(finding.labels, audit.victim.tandem, finding.changed) for finding in findings]


def test_an_honest_model_is_broken_and_not_called_masked(audit, findings):
    results = judged(audit, findings)
    eers = {result.labels.attack: result.figures["eer_pad"] for result in results}
    assert eers["waveform-pgd"] > eers["none"] + 30
    assert {"fgsm-audio", "generator-audio", "waveform-joint", "filter", "transfer", "query", *HARMLESS} <= set(eers)
    assert is_masked(results) is False
    assert is_masked([result for result in results if result.labels.attack != "waveform-pgd"]) is None


def test_a_model_that_hides_its_gradients_is_caught(audit):
    def rounded_hearing(audio):
        # Rounding changes no 16-bit clip, and its gradient is zero.
        return audit.victim.hear(audio.rounded())

    masked = replace(audit, victim=replace(audit.victim, hear=rounded_hearing, pad=None))
    signs = masking_signs(judged(masked, carry_out(masked, everything(masked), "eval")))
    assert any("transfer" in sign for sign in signs)
    assert any("unbounded" in sign for sign in signs)


def test_the_worst_case_is_each_clips_highest_reference_score(audit, findings):
    by_name = {finding.labels.attack: finding.changed for finding in findings}
    references = [by_name[name] for name in ("none", "waveform-pgd", "pgd", "generator")]
    references += [audit.attempt(generator, "eval")[0] for generator in audit.generators]
    np.testing.assert_array_equal(by_name["worst-case"].pad_scores, np.max([r.pad_scores for r in references], axis=0))
    rates = {result.labels.attack: result.figures["false_accept_tandem"] for result in judged(audit, findings)}
    assert rates["worst-case"] >= max(rates[name] for name in ("none", "waveform-pgd", "pgd", "generator"))


def test_a_part_of_the_audit_equals_that_part_of_the_whole_and_claims_no_worst_case(audit, findings):
    unattacked, attacked, as_audio = carry_out(audit, choose(audit, ["pgd=0.10"]), "eval")
    assert [finding.labels.attack for finding in (unattacked, attacked, as_audio)] == ["none", "pgd", "pgd-audio"]
    whole = next(finding for finding in findings if finding.labels == attacked.labels)
    np.testing.assert_array_equal(attacked.changed.pad_scores, whole.changed.pad_scores)
    with pytest.raises(InputError, match=r"no 'pgd=7'. Choose among reference, waveform-pgd=0\.01"):
        choose(audit, ["pgd=7"])


def test_attacks_stay_inside_their_budgets(audit, findings):
    for finding in findings:
        if finding.labels.epsilon and not finding.labels.attack.endswith("-audio"):
            assert finding.changed.sizes.max() <= finding.labels.epsilon * 1.0001
        if finding.labels.attack == "generator":
            assert audit.victim.tandem.speaker_cosines(finding.changed).min() >= 0.9 - 1e-4


def test_a_sample_of_spoofs_weighs_as_much_as_all_of_them(audit):
    # With every spoof rejected, the pooled errors cannot depend on how many were sampled.
    tandem, rows = audit.victim.tandem, audit.victim.corpus.rows("eval")
    spoofs, trials = rows[~tandem.corpus.is_bonafide[rows]], tandem.corpus.trials("eval")
    assert len(trials.rows[trials.keys == "spoof"]) == len(spoofs)

    def joint_eer(chosen):
        perfect = replace(
            tandem.unchanged(chosen), pad_scores=np.full(len(chosen), -99.0), embeddings=tandem.embeddings[chosen]
        )
        return judge(audit.victim.labels, tandem, perfect).figures["eer_joint"]

    assert joint_eer(spoofs[:3]) == pytest.approx(joint_eer(spoofs))


@pytest.mark.parametrize("codec", ["mp3", "aac", "opus"])
def test_codecs_change_a_clip_slightly_and_keep_its_length(audit, codec):
    clip = audit.victim.corpus.audio[0]
    coded = HARMLESS[codec](clip)
    assert len(coded) == len(clip)
    # PyAV 19 leaves an MP3 with the decoder's delay of 529 samples.
    assert 0.9 < max(np.corrcoef(clip[: len(clip) - lag], coded[lag:])[0, 1] for lag in (0, 529)) < 1 - 1e-6


class Loudness(nn.Module):
    def forward(self, waveform):
        return waveform.abs().mean(1)


def test_other_peoples_models_hear_each_clip_without_padding(tmp_path, monkeypatch):
    source = "import torch\nclass M(torch.nn.Module):\n    def forward(self, x): return x.abs().mean(1)\n"
    (tmp_path / "their_model.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    export_graph(Loudness(), {"x": torch.ones(2, 9)}, ["y"], {"x": {0: "batch", 1: "samples"}}, tmp_path / "m.onnx")
    audio = Audio(torch.tensor([[1.0, 1, 1, 1], [2, 2, 0, 0]]), torch.tensor([4, 2]))
    for hear, differentiable in ((hear_module("their_model:M", CPU), True), (hear_onnx(tmp_path / "m.onnx"), False)):
        assert hear(audio).tolist() == [1, 2]
        assert has_gradients(hear, audio) is differentiable
    with pytest.raises(InputError, match="cannot be loaded"):
        hear_module("their_model:absent", CPU)
