"""A workspace whose results are made up, laid out as the stages lay theirs out."""

import json
import shutil
import zlib
from dataclasses import replace

import numpy as np
import pytest
from ruamel.yaml import YAML

from ganba.evaluation.results import Labels, Result, write_results
from ganba.pipeline.create import TEMPLATE, profile_params
from ganba.pipeline.layout import Workspace

RATES = [
    *("eer_pad", "eer_asv", "eer_asv_spoof", "eer_joint", "miss_pad", "false_accept_pad", "miss_tandem"),
    *("false_accept_impostor", "false_accept_tandem", "asv_accepts_spoofs", "eer_pad_female", "eer_pad_male"),
    *("eer_pad_seen", "eer_pad_unseen"),
]
SPLIT_RATES = [f"{name}_{split}" for name in ("eer_pad", "accuracy", "majority") for split in ("train", "dev", "eval")]


def result(labels, seed, method, **fixed):
    """Every figure differs from every other, so that one in the wrong place shows."""
    random = np.random.default_rng([seed, zlib.crc32(repr(labels).encode())])
    is_attacked = labels.attack != "none"
    rates = RATES + (["asv_accepts_originals"] if is_attacked else SPLIT_RATES)
    fractions = ["min_tdcf_2019", "min_tdcf_2021"]
    fractions += ["perturbation_rms", "speaker_cosine"] if is_attacked else ["min_tdcf_2019_organisers"]
    figures = {name: random.uniform(2, 45) for name in rates} | {name: random.uniform() for name in fractions}
    figures |= {"spoofs": 64.0} | fixed
    for name in ("eer_pad", "eer_asv", "eer_joint"):
        figures = {f"{name}_low": max(figures[name] - 1, 0), f"{name}_high": min(figures[name] + 1, 100)} | figures
    power = np.log(min(max(figures["eer_pad"], 0.1), 99.9) / 100) / np.log(0.5)
    det = [(float(x), float(x**power), float((1 - x) ** power)) for x in np.linspace(0, 1, 21)]
    resampled = (figures["eer_pad"] + np.linspace(-1, 1, 9)).tolist()
    return Result(labels, figures, {method: random.uniform(0, 50), "A02": random.uniform(0, 50)}, det, resampled)


def put(folder, results):
    folder.mkdir(parents=True, exist_ok=True)
    write_results(folder, results)


def put_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


@pytest.fixture(scope="session")
def fabricate():
    return _fabricate


def _fabricate(root, matrix=False, changes=(), corpus=None, audit=False, method="A01", figures=lambda labels, seed: {}):
    """`figures` fixes some of each result's figures."""
    document = profile_params("demo", "LA", None, None, matrix, list(changes))
    if corpus:
        document["corpus"].update(corpus)
        document["profile"] = "asvspoof2019" if corpus["source"] == "asvspoof2019" else "speech"
    root.mkdir(exist_ok=True)
    YAML().dump(document, root / "params.yaml")
    shutil.copyfile(TEMPLATE / "pipeline.yaml", root / "dvc.yaml")
    workspace = Workspace(root)
    for seed in workspace.params.seeds:
        for parts, labels in _folders(workspace.params, seed, audit):
            put(workspace.results(seed, *parts), [result(one, seed, method, **figures(one, seed)) for one in labels])
            if parts[0] == "audit":
                put_json(workspace.results(seed, *parts, "audit.json"), {"masked": [], "warnings": []})
        _side_files(workspace, seed)
    about = {"pad": "lcnn", "asv": "plda", "defence": workspace.params.all_defences[0], "commit": "0", "data_hash": "f"}
    put_json(root / "export" / "bundle.json", {"about": about})
    return workspace


def _folders(params, seed, audit):
    base = Labels(params.pads[0], params.back_ends[0])
    systems = {"none": base} | {
        name: replace(base, defence=name, defence_setting="searched" if name == "ganba" else "paper")
        for name in params.all_defences
    }
    systems |= {name: replace(systems[name], pad=params.robust.network) for name in params.adaptive_defences}
    hardened = list(systems.values())[1:]
    if "adv-pgd" in systems:
        hardened.append(replace(systems["adv-pgd"], defence_setting="searched"))
    classical = [replace(base, pad=pad) for pad in params.classical.pads]
    pairs = [Labels(pad, asv) for pad in params.pads for asv in params.back_ends]
    yield ["unattacked"], pairs + classical + hardened

    for defence in ("none", *params.defences):
        for attack in params.attacks:
            labels = replace(systems[defence], threat="white-box", attack=attack)
            searched = replace(labels, setting="searched", epsilon=None if attack == "ganba" else 0.3 + seed / 100)
            budgets = [None] if attack == "ganba" else [0.1, 1.0, 5.0] if defence == "none" else [1.0]
            yield ["white-box", f"{defence}-{attack}"], [searched, *(replace(labels, epsilon=e) for e in budgets)]
    for student in params.black_box.students:
        victims = [base, *hardened] if student == params.black_box.source else [base]
        attacks = [{"attack": name, "epsilon": None if name == "ganba" else 1.0} for name in params.attacks]
        made = [replace(v, threat="black-box", student=student, **attack) for attack in attacks for v in victims]
        yield ["black-box", student], made
    studies = {
        "fusion": [replace(base, pad=pad) for pad in ("mfcc+lfcc+cqcc-gmm", "fusion-classical", "fusion-all")],
        "gender": [replace(base, pad=f"{feature}-gmm-by-gender") for feature in params.classical.features],
        "silence": [
            replace(base, pad="silence-only"),
            *(replace(labels, attack="trim-silence") for labels in [base, *hardened, *classical]),
        ],
    }
    for study in params.classical.studies:
        yield ["studies", study], studies[study]
    attacks = [("none", "none", None), ("none", "mp3", None), ("none", "noise-30db", None)]
    attacks += [("white-box", "pgd", epsilon) for epsilon in (0.1, 0.5, 1.0)]
    attacks += [("white-box", "waveform-pgd", epsilon) for epsilon in (0.0005, 0.002)]
    attacks += [("white-box", "gain-pgd", 1.0)]
    attacks += [("black-box", "query", None), ("white-box", "unbounded", None), ("white-box", "worst-case", None)]
    for defence, labels in systems.items() if audit else []:
        for split in ("dev", "eval"):
            made = [replace(labels, threat=t, attack=a, epsilon=e, setting="audit-quick") for t, a, e in attacks]
            yield ["audit", f"{defence}-{split}"], made


def _side_files(workspace, seed):
    random = np.random.default_rng(seed)
    for attack in workspace.params.attacks:
        spoof = np.random.default_rng(0).normal(size=(90, 256))
        for name, example in (("bonafide", spoof[:70]), ("spoof", spoof), ("attacked", spoof + np.sin(spoof))):
            np.save(workspace.results(seed, "white-box", f"none-{attack}", f"example-{name}.npy"), example)
    for name, parameters in (("ganba", ["alpha", "beta"]), ("pgd", ["epsilon"])):
        trials = [
            {"values": {key: random.uniform(0.1, 5) for key in parameters}, "score": 10.0 * n, "pruned": n == 2}
            for n in range(4)
        ]
        study = {"name": name, "metric": "dev_false_accept_tandem", "best": trials[3]["values"], "trials": trials}
        importances = {"alpha": 0.25, "beta": 0.75} if name == "ganba" else {}
        put_json(workspace.results(seed, "search", f"{name}.study.json"), study | {"importances": importances})
    for student in workspace.params.black_box.students:
        figures = {"queries": 12800, "agreement": 91.5, "agreement_on_accepts": 70.25, "agreement_on_rejects": 97.0}
        put_json(workspace.models(seed, "students", student, "figures.json"), figures)
    put_json(workspace.models(seed, "asv", "figures.json"), {"dev_eer_plda": 4.5, "dev_eer_bvector": 6.25})
