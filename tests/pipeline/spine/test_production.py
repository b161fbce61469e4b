"""From a trained workspace to a served decision, and back."""

import json
from dataclasses import replace

import mlflow
import numpy as np
import pytest

from benchmarks.servers import request, serve
from ganba.corpus.corpus import Corpus
from ganba.errors import InputError
from ganba.pipeline import promotion
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import GateParams
from ganba.pipeline.promotion import RefusedError, objections_to_figures
from ganba.runtime.manifest import Manifest
from ganba.tracking.production import aliased


@pytest.fixture
def here(workspace, monkeypatch):
    """The gate in this process, with a short audit. Tiny models need open limits; the no-regression rule stays."""
    workspace.set(gate={"most_misses": 100, "most_false_accepts": 100})
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(promotion, "FULL_SETTINGS", replace(Workspace(workspace.root).params.audit.quick, pgd_steps=20))
    relabel(workspace)
    yield Workspace(workspace.root)
    mlflow.set_tracking_uri(None)


def relabel(workspace, threshold=None, **about):
    """Register the bundle again, with another description or ASV threshold. The pipeline's own is version 1."""
    folder = workspace.root / "export"
    manifest = Manifest.load(folder)
    (folder / "bundle.json").unlink()
    replace(manifest, about=manifest.about | about, asv_threshold=threshold or manifest.asv_threshold).save(folder)
    workspace.run("ganba", "stage", "register")
    return manifest.asv_threshold


@pytest.fixture
def trained(workspace):
    """The tiny PADs are at chance. This one has trained for long enough to know a spoof."""
    workspace.set(pad={"steps": 300, "batch_size": 16}, adaptive_defences=[])
    for stage in (("train_pad", "0", "lcnn"), ("harden", "0"), ("export", "0")):
        workspace.run("ganba", "stage", *stage)


def test_train_promote_serve_verify_refuse_and_roll_back(workspace, trained, here, capsys):
    promotion.promote(here, None, None)
    assert aliased(workspace.client(), "production") == 2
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
        enrolled = [
            [ask(request(audio(row)) | {"params": {"task": "enrol"}}) for row in rows] for rows in trials.enrolment
        ]
        voiceprints = [next((answer["voiceprint"] for answer in answers if answer), None) for answers in enrolled]
        answers = {"target": [], "nontarget": [], "spoof": []}
        for model, row, key in zip(trials.models, trials.rows, trials.keys, strict=True):
            if voiceprints[model]:
                answers[key].append(ask(request(audio(row), voiceprint=voiceprints[model])))
    accepted = {key: np.mean([answer["accepted"] for answer in group]) for key, group in answers.items()}
    assert accepted["target"] > max(accepted["nontarget"], accepted["spoof"])
    assert "asv" in {answer["rejected_by"] for answer in answers["nontarget"]}
    assert "pad" in {answer["rejected_by"] for answer in answers["spoof"]}

    threshold = relabel(workspace, threshold=1e6)
    with pytest.raises(RefusedError, match=r"dev misses are 100\.00 %, and production's only"):
        promotion.promote(here, None, None)
    assert aliased(workspace.client(), "production") == 2

    relabel(workspace, threshold=threshold)
    promotion.promote(here, None, None)
    assert aliased(workspace.client(), "production") == 4
    assert "not in production before" in workspace.run("ganba", "rollback", "3", status=1).stderr
    workspace.run("ganba", "rollback")
    assert aliased(workspace.client(), "production") == 2


def test_overrides_are_recorded_and_never_put_a_demo_over_a_real_model(workspace, here):
    relabel(workspace, source="speakers")
    relabel(workspace, source="speakers", scenario="PA")
    with pytest.raises(InputError, match="needs a reason"):
        promotion.promote(here, 3, " ")
    promotion.promote(here, 3, "an outage")
    assert any(
        "Override: an outage" in tag for tag in workspace.client().get_model_version("ganba-pad", "3").tags.values()
    )
    for version, why in ((2, "a demo model"), (4, "for PA")):
        with pytest.raises(RefusedError, match=why):
            promotion.promote(here, version, "please")

    workspace.client().set_registered_model_alias("ganba-pad", "production", "1")
    with pytest.raises(InputError, match="ganba rollback VERSION"):
        promotion.rollback(here, None)
    promotion.rollback(here, 3)
    assert aliased(workspace.client(), "production") == 3


@pytest.mark.parametrize(
    ("misses", "accepts", "objections"), [(5, 5, 0), (6, 6, 0), (6.5, 5, 1), (5, 21, 2), (float("nan"), 5, 2)]
)
def test_the_gates_arithmetic(misses, accepts, objections):
    gate = GateParams(parity=1e-3, most_misses=10, most_false_accepts=20, tolerance=1)
    new, old = {"miss_tandem": misses, "false_accept_tandem": accepts}, {"miss_tandem": 5, "false_accept_tandem": 5}
    assert len(list(objections_to_figures(gate, new, old))) == objections
