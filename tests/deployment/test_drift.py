"""Logs that the service wrote, against a dev set of other talkers."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
from typer.testing import CliRunner

from ganba import InputError
from ganba.cli.app import app
from ganba.runtime.decision_log import DecisionLog
from ganba.runtime.manifest import Manifest
from ganba.runtime.recording import Recording
from ganba.runtime.reference import describe_dev
from ganba.runtime.responder import Request, Responder
from ganba.simulate.talkers import draw_talker, speak

HEADSET = scipy.signal.butter(4, (200, 6000), "bandpass", fs=16_000, output="sos")


@pytest.fixture(scope="module")
def speech():
    rng = np.random.default_rng(1)
    return [speak(draw_talker("fm"[n % 2], rng), rng) for n in range(160)]


@pytest.fixture(scope="module")
def model(bundle, system, speech, tmp_path_factory):
    """Its PAD rejects 2 % of dev."""
    folder = shutil.copytree(bundle, tmp_path_factory.mktemp("drift") / "export")
    scores = [system.score(clip).score for clip in speech[:60]]
    about = describe_dev(scores, np.linspace(2, 9, 500), speech[:60]) | {"dev": {"miss_pad": 2.0}}
    replace(system.manifest, about=about, pad_threshold=float(np.quantile(scores, 0.02))).save(folder)
    return folder


def logged(model, clips, path):
    responder = Responder(model, "cpu", DecisionLog(path))
    for clip in clips:
        responder.answer(Request("score", [lambda clip=clip: Recording.read(clip)]), lambda: None)
    return path


@pytest.fixture(scope="module")
def genuine(model, speech):
    return logged(model, speech[60:], model.with_name("genuine.jsonl"))


def drift(log, model, *options):
    done = CliRunner().invoke(app, ["drift", str(log), "--model", str(model), "--json", *map(str, options)])
    if isinstance(done.exception, InputError):
        raise done.exception
    windows = json.loads(done.stdout)["windows"]
    drifted = [{row["measure"] for row in window["findings"] if row["drifted"]} for window in windows]
    assert done.exit_code == any(drifted)
    return drifted, done.stderr


def edited(log, path, edit):
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    path.write_text("".join(json.dumps(line) + "\n" for line in edit(lines)))
    return path


def test_fresh_genuine_traffic_is_quiet_however_much_there_is(model, genuine, tmp_path):
    assert drift(genuine, model) == ([set()], "")
    assert drift(edited(genuine, tmp_path / "log", lambda lines: lines * 21), model)[0] == [set()] * 11
    assert CliRunner().invoke(app, ["drift", str(genuine), "--model", str(model)]).stdout.startswith("No drift.")


def test_another_microphone_is_flagged_unless_it_is_the_baseline(model, speech, tmp_path):
    clips = [scipy.signal.sosfilt(HEADSET, clip) for clip in speech[60:]]
    log, baseline = logged(model, clips[:50], tmp_path / "log"), logged(model, clips[50:], tmp_path / "baseline")
    assert "treble_db" in drift(log, model)[0][0]
    assert drift(log, model, "--baseline", baseline)[0] == [set()]


def test_a_short_wave_of_spoofs_is_found_in_a_long_log(model, genuine, system, speech, tmp_path):
    rejected = min(speech[:60], key=lambda clip: system.score(clip).score)
    wave = logged(model, [rejected] * 50, tmp_path / "wave").read_text()
    (tmp_path / "log").write_text(genuine.read_text() * 11 + wave + genuine.read_text() * 8)
    assert drift(tmp_path / "log", model)[0] == [set()] * 5 + [{"pad_rejects"}] + [set()] * 4


def test_a_fall_of_asv_scores_is_flagged(model, genuine, tmp_path):
    def verified(scores):
        log = edited(
            genuine, tmp_path / "log", lambda lines: [a | {"asv_score": b} for a, b in zip(lines, scores, strict=True)]
        )
        return drift(log, model)[0]

    assert verified(np.linspace(2, 9, 100)) == [set()]
    assert verified(np.linspace(-3, 4, 100)) == [{"asv_score", "asv_rejects"}]


def test_a_bundle_without_dev_scores_still_shows_a_wave(model, genuine, tmp_path):
    folder = shutil.copytree(model, tmp_path / "export")
    (manifest := replace(Manifest.load(model), about={"dev": {"miss_pad": 2.0}})).save(folder)
    log = edited(
        genuine, tmp_path / "log", lambda lines: [one | {"model": manifest.id, "pad_score": -99} for one in lines]
    )
    drifted, warning = drift(log, folder)
    assert drifted == [{"pad_rejects"}] and "no dev scores" in warning


def test_lines_that_are_left_out_are_counted(model, genuine, tmp_path):
    def spoil(lines):
        return [*lines, lines[0] | {"pad_score": float("nan")}, [], lines[0] | {"model": "b\n", "version": 7}]

    log = edited(genuine, tmp_path / "log", spoil)
    log.write_text(log.read_text() + '\n{"format_vers', encoding="utf-8-sig", newline="\r\n")
    assert drift(log, model) == ([set()], f"{log}: Lines left out: 3 damaged, 1 of the model 'b\\n' (version 7).\n")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: lines[:29], "29 scores"),
        (lambda lines: [line | {"model": "other"} for line in lines], "100 of the model 'other'"),
        (lambda lines: [line | {"format_version": 2} for line in lines], "Upgrade"),
    ],
)
def test_a_log_that_cannot_be_judged_is_never_called_quiet(model, genuine, tmp_path, edit, cause):
    with pytest.raises(InputError, match=cause):
        drift(edited(genuine, tmp_path / "log", edit), model)
