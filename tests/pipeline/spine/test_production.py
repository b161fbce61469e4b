"""From a trained workspace to a served decision, and back."""

import hashlib
import json
from dataclasses import replace

import mlflow
import numpy as np
import pytest

from benchmarks.servers import request, serve
from benchmarks.trials import enrolled
from ganba import System
from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import bonafide_rows
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.evaluation.results import Result
from ganba.pipeline import gate, limits, promotion
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import GateParams
from ganba.pipeline.telephone import as_calls
from ganba.runtime.manifest import Manifest
from ganba.runtime.reference import MEASURES, dev_samples
from ganba.stages.export import Contender
from ganba.tracking.lineage import ROLES, find_lineage
from ganba.tracking.production import RefusedError, read_production


@pytest.fixture
def here(workspace, monkeypatch):
    """The gate in this process, with a short audit. Tiny models need open limits; the no-regression rule stays."""
    workspace.set(gate={"most_misses": 100, "most_false_accepts": 100, "most_unknown_accepts": 100})
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(gate, "FULL_SETTINGS", replace(Workspace(workspace.root).params.audit.quick, pgd_steps=20))
    yield Workspace(workspace.root)
    mlflow.set_tracking_uri(None)


def in_production(workspace):
    return read_production(workspace.client()).version


def relabel(workspace, stricter=0, **about):
    """Give the exported bundle another description or ASV threshold. The pipeline's own is version 1."""
    folder = workspace.root / "export"
    manifest = Manifest.load(folder)
    (folder / "bundle.json").unlink()
    bands = {
        band: point | {"asv_threshold": point["asv_threshold"] + stricter} for band, point in manifest.bands.items()
    }
    replace(manifest, about=manifest.about | about, bands=bands).save(folder)


@pytest.fixture
def trained(workspace):
    """The tiny PADs are at chance. This one has trained for long enough to know a spoof."""
    workspace.set(pad={"steps": 300, "batch_size": 16}, adaptive_defences=[])
    for stage in (("train_pad", "0", "lcnn"), ("harden", "0"), ("export", "0")):
        workspace.run("ganba", "stage", *stage)


def test_train_promote_serve_verify_refuse_and_roll_back(workspace, trained, here, capsys):
    promotion.promote(here, None, None)
    assert in_production(workspace) == 2
    assert "worst-case dev false accepts" in capsys.readouterr().out

    corpus = Corpus(here.data("corpus"))
    trials, files = corpus.trials("eval"), {path.stem: path for path in here.data("simulated").rglob("*.flac")}
    with serve("models:/ganba-pad@production", workspace.root) as server:

        def ask(body):
            status, text = server.post(body)
            return json.loads(text)["predictions"][0] if status == 200 else None

        def audio(row):
            return files[corpus.names[row]].read_bytes()

        # Enrolment refuses a clip that the PAD rejects, and a tiny PAD rejects some genuine ones.
        tried = [
            [
                ask({"dataframe_records": request(audio(row))["dataframe_records"] * 2, "params": {"task": "enrol"}})
                for row in rows
            ]
            for rows in trials.enrolment
        ]
        voiceprints = [next((answer["voiceprint"] for answer in answers if answer), None) for answers in tried]
        answers = {"target": [], "nontarget": [], "spoof": []}
        for model, row, key in zip(trials.models, trials.rows, trials.keys, strict=True):
            if voiceprints[model]:
                answers[key].append(ask(request(audio(row), voiceprint=voiceprints[model])))
    accepted = {key: np.mean([answer["accepted"] for answer in group]) for key, group in answers.items()}
    assert accepted["target"] > max(accepted["nontarget"], accepted["spoof"])
    assert "asv" in {answer["rejected_by"] for answer in answers["nontarget"]}
    assert "pad" in {answer["rejected_by"] for answer in answers["spoof"]}

    relabel(workspace, stricter=1024)
    with pytest.raises(RefusedError, match=r"dev misses are 100\.00 %, and production's only"):
        promotion.promote(here, None, None)
    assert in_production(workspace) == 2 and "Auditing" not in capsys.readouterr().err

    relabel(workspace, stricter=-1024, note="again")
    promotion.promote(here, None, None)
    # It has version 2's weights and thresholds, so that audit stands for both.
    assert "Auditing" not in capsys.readouterr().err
    assert in_production(workspace) == 4
    assert "not in production before" in workspace.run("ganba", "rollback", "3", status=1).stderr
    workspace.run("ganba", "rollback")
    assert in_production(workspace) == 2

    # With an ASV that accepts anybody, PGD alone sinks this PAD, and no generator is trained.
    relabel(workspace, stricter=-1024)
    workspace.set(gate={"most_false_accepts": 90, "tolerance": 100})
    with pytest.raises(RefusedError, match=r"accepts are 100\.00 %.*\n.*under \S+-pgd=\S+ alone"):
        promotion.promote(Workspace(workspace.root), None, None)
    assert "generator" not in capsys.readouterr().err and in_production(workspace) == 2


def test_a_calibrated_bundle_has_its_rate_on_dev_and_is_registered_and_gated(workspace, here, capsys):
    assert (
        "needs at least 30,000 genuine"
        in workspace.run("ganba", "calibrate", "--miss-rate", "0.01", "--out", "b", status=2).stderr
    )
    assert not (workspace.root / "b").exists()
    printed = json.loads(workspace.run("ganba", "calibrate", "--miss-rate", "50", "--out", "b", "--json").stdout)
    system, corpus = System(workspace.root / "b", threads=1), Corpus(here.data("corpus"))
    assert (
        printed["model"] == system.manifest.id
        and system.manifest.asv_id == Manifest.load(workspace.root / "export").asv_id
    )
    trials = corpus.trials("dev")
    targets = np.flatnonzero(trials.keys == "target")
    for band, rates in printed["rates"].items():
        heard = as_calls(corpus) if band == "telephone" else corpus
        audio, voiceprints = heard.audio, enrolled(workspace.root / "b", heard, trials)
        accepted = [system.verify(voiceprints[trials.models[n]], audio[trials.rows[n]]).accepted for n in targets]
        assert 25 < rates["miss_rate"]["value"] == pytest.approx(100 - 100 * np.mean(accepted))
    assert "ganba promote 2" in workspace.run("ganba", "register", "b").stdout
    assert "thresholds were set on dev" in workspace.client().get_model_version("ganba-pad", "2").description
    workspace.set(gate={"most_misses": 10})
    with pytest.raises(RefusedError, match=rf"dev misses are {printed['rates']['wide']['miss_rate']['value']:.2f} %"):
        promotion.promote(Workspace(workspace.root), 2, None)


def test_a_version_leads_to_the_runs_that_trained_and_audited_it(workspace):
    client = workspace.client()
    version = client.get_model_version_by_alias("ganba-pad", "candidate")
    source, about = client.get_run(version.run_id).data, Manifest.load(workspace.root / "export").about
    runs = {role: client.get_run(source.tags[role]) for role in ROLES}
    pad, asv, dev, evaluation = (run.info.run_name for run in runs.values())
    assert (pad, asv) == (f"harden_{about['defence']}", "train_asv")
    assert dev == evaluation.replace("audit_eval_", "audit_dev_") and about["defence"] in dev
    assert all(run.info.run_id in version.description for run in runs.values())
    assert "going by its name" not in version.description
    assert source.metrics["dev/miss_pad"] == about["dev"]["miss_pad"]

    # A later run of the same name, as an experiment leaves, made other weights.
    trained = runs["pad_training_run"]
    other = client.create_run(trained.info.experiment_id, tags=trained.data.tags | {"pad_weights": "other"})
    client.set_terminated(other.info.run_id)
    assert find_lineage(client, Manifest.load(workspace.root / "export"))["pad_training_run"].info == trained.info


def test_the_bundle_holds_the_scores_that_it_gives_dev(finished):
    system, corpus = System(finished.root / "export", threads=1), Corpus(finished.root / "data/corpus")
    scores = sorted(system.score(corpus.audio[row]).score for row in bonafide_rows(corpus, "dev"))
    reference = dev_samples(system.manifest)
    assert set(reference) == set(MEASURES)
    np.testing.assert_allclose(reference["pad_score"].values, scores, atol=1e-3)


def test_a_bundle_is_not_judged_on_its_training_speakers(workspace, here):
    trained = Manifest.load(workspace.root / "export").about["training_speakers"]
    names = [speaker.name for folder in here.data("sources").iterdir() for speaker in read_speakers(folder)]
    hashes = {hashlib.sha256(name.encode()).hexdigest()[:16] for name in names}
    corpus = Corpus(here.data("corpus"))
    assert len(hashes - set(trained)) == len(set(corpus.speakers[corpus.splits != "train"])) and set(trained) < hashes
    relabel(workspace, training_speakers=sorted(hashes))
    with pytest.raises(InputError, match="trained on every speaker of this workspace's dev split"):
        promotion.promote(here, None, None)


def test_the_export_never_prefers_masked_gradients():
    def contender(name, accepts, is_masked):
        return Contender(
            name, Result(None, {"miss_pad": 0, "false_accept_pad": accepts, "eer_pad": 0}, {}, [], []), is_masked
        )

    field = [contender("masked", 0, True), contender("weak", 90, False), contender("honest", 50, False)]
    assert min(field, key=lambda one: one.rank(20)).defence == "honest"


@pytest.mark.parametrize(("rate", "old", "objections"), [(5, 5, 0), (6, 5, 0), (6.5, 5, 1), (11, 5, 2), (11, None, 1)])
def test_the_gates_arithmetic(rate, old, objections):
    params = GateParams(parity=1e-3, most_misses=10, most_false_accepts=20, most_unknown_accepts=20, tolerance=1)
    assert len(list(gate.objections_to_rate(params, limits.MISSES, rate, old))) == objections
    assert list(gate.objections_to_rate(params, limits.MISSES, float("nan"), old))
