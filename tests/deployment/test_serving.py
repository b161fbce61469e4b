"""`mlflow models serve`."""

import base64
import io
import json
import time
from types import SimpleNamespace

import mlflow
import numpy as np
import pytest
import soundfile

from benchmarks.servers import register, request, serve
from ganba import InputError, Voiceprint
from ganba.runtime.responder import Responder
from ganba.runtime.service import Service
from ganba.tracking.registry import name_candidate
from ganba.tracking.store import connect
from ganba.tracking.versions import fetch_bundle


@pytest.fixture(scope="module")
def root(bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        name_candidate(connect(folder), register(bundle, folder))
        yield folder
        mlflow.set_tracking_uri(None)


@pytest.fixture(scope="module")
def server(root):
    with serve("models:/ganba-pad@candidate", root, GANBA_DECISION_LOG="decisions.jsonl") as running:
        yield running


def answer(server, body):
    status, text = server.post(body)
    assert status == 200, text
    return json.loads(text, parse_constant=pytest.fail)["predictions"]


@pytest.mark.parametrize("address", ["models:/ganba-pad@candidate", "models:/ganba-pad/1"])
def test_fetched_bundle_is_the_registered_one(root, bundle, address):
    fetched = fetch_bundle(address, root)
    assert all(file.read_bytes() == (fetched / file.name).read_bytes() for file in bundle.iterdir())
    requirements = next(root.glob("mlartifacts/**/model/requirements.txt")).read_text().split()
    assert {line.partition("==")[0] for line in requirements} == {"mlflow", "av", "numpy", "onnxruntime"}


@pytest.mark.parametrize("address", ["models:/ganba-pad@production", "models:/ganba-pad/2", "models:/other/1"])
def test_missing_version_is_named(root, address):
    with pytest.raises(InputError, match=f"Cannot fetch {address}"):
        fetch_bundle(address, root)


def test_server_scores_enrols_and_verifies(server, system, files):
    audio = files[5].read_bytes()
    assert answer(server, request(audio)) == [system.score(audio).to_fields()]
    assert answer(server, {"inputs": {"audio": [base64.b64encode(audio).decode()]}}) == [
        system.score(audio).to_fields()
    ]
    enrolled = answer(server, request(audio) | {"params": {"task": "enrol"}})[0]["voiceprint"]
    assert Voiceprint.from_json(enrolled) == system.enrol(audio)
    rows = [request(file.read_bytes(), voiceprint=enrolled)["dataframe_records"][0] for file in files[:5]]
    expected = [system.verify(system.enrol(audio), file).to_fields() for file in files[:5]]
    assert answer(server, {"dataframe_records": rows}) == expected


def test_a_row_may_have_options_that_another_lacks(server, system, clips, files):
    soundfile.write(file := io.BytesIO(), np.stack([clips[n][:48_000] for n in (5, 0)], axis=1), 16_000, format="WAV")
    rows = [
        *request(file.getvalue(), channel=2, segments=True)["dataframe_records"],
        *request(files[5].read_bytes())["dataframe_records"],
    ]
    first, second = answer(server, {"dataframe_records": rows})
    assert first["segments"] == [{"start": 0, "end": 3, "score": system.score(file.getvalue(), 2).score}]
    assert second == system.score(files[5]).to_fields() | {"segments": None}


def test_input_example_is_answered(server, root):
    example = next(root.glob("mlartifacts/**/serving_input_example.json"))
    assert answer(server, example.read_text())[0]["decision"] in ("bonafide", "spoof")


def test_bad_requests_name_their_cause_and_never_quote_the_audio(server, files, voiceprint):
    audio = files[5].read_bytes()
    encoded = base64.b64encode(audio).decode()
    for body, cause in [
        (request(bytes(files[5])), "not audio"),
        (request(audio[:9000]), "truncated"),
        (request(audio, voiceprint=str(files[5])), "not a voiceprint"),
        (request(audio, voicePrint=voiceprint.to_json()), "'voicePrint' is unknown"),
        ({"inputs": {"audio": [encoded], "voicePrint": [voiceprint.to_json()]}}, "'voicePrint' is unknown"),
        ({"instances": [{"audio": encoded, "voiceprint": "{}"}]}, "not a voiceprint"),
        ({"inputs": [{"audio": encoded, "voiceprint": None}]}, "voiceprint is missing"),
        ({"inputs": {"audio": [encoded] * 2, "voiceprint": ["{}"] * 3}}, "not a table"),
        ({"dataframe_split": {"columns": ["audio", "audio"], "data": [[encoded] * 2]}}, "two columns"),
        (request(audio, voiceprint=voiceprint.to_json()) | {"params": {"task": "score"}}, "'voiceprint' is unknown"),
        (request(audio) | {"params": {"task": "verify"}}, "voiceprint is missing"),
        (request(audio) | {"params": {"task": "x"}}, "no task"),
        (request(files[0].read_bytes()) | {"params": {"task": "enrol"}}, "PAD rejects"),
        ({"dataframe_records": [{"audio": encoded}, {"audio": ""}], "params": {"task": "enrol"}}, "Recording 2 is"),
        ({"dataframe_records": [{"audio": "AAAA"}] * 65}, "65 rows"),
        ({"dataframe_records": [{"audio": "AAAAA"}]}, "not whole base64"),
        ({"dataframe_records": [{}]}, "audio is missing"),
        ("{", "JSON"),
    ]:
        status, text = server.post(body)
        assert status == 400
        assert cause in text
        assert encoded[:16] not in text and len(text) < 500
    assert answer(server, request(audio))


def test_a_bad_row_does_not_fail_the_rest(server, root, system, files, voiceprint):
    good = request(files[5].read_bytes(), voiceprint=voiceprint.to_json())["dataframe_records"][0]
    rows = [good | {"audio": "AAAA"}, good, {"audio": good["audio"]}, good | {"audio": 7}]
    answers = answer(server, {"dataframe_records": rows})
    assert answers[1] == system.verify(voiceprint, files[5]).to_fields() | {"error": None}
    assert [(one["accepted"], bool(one["error"])) for one in answers] == [
        (row is good, row is not good) for row in rows
    ]
    assert json.loads((root / "decisions.jsonl").read_text().splitlines()[-1])["asv_score"] == answers[1]["asv_score"]


def test_memory_is_given_back_after_long_rows(server, clips):
    file = io.BytesIO()
    soundfile.write(file, np.resize(clips[5], 120 * 16_000), 16_000, format="WAV")
    before, rows = server.megabytes(), request(file.getvalue())["dataframe_records"] * 16
    assert len(answer(server, {"dataframe_records": rows})) == 16
    deadline = time.monotonic() + 30
    while server.megabytes() > before + 60:
        assert time.monotonic() < deadline, (before, server.megabytes())
        time.sleep(0.2)


def test_wrapped_base64_and_a_lone_row_are_read(server, system, files):
    """`base64` breaks its lines."""
    wrapped, expected = base64.encodebytes(files[5].read_bytes()).decode(), [system.score(files[5]).to_fields()]
    assert answer(server, {"dataframe_records": [{"audio": wrapped}]}) == expected
    assert answer(server, {"inputs": {"audio": wrapped}}) == expected


def test_rows_that_time_leaves_out_get_an_error_before_the_server_times_out(bundle, files, monkeypatch):
    respond, clock = Responder.answer, [0.0]

    def slowly(*arguments):
        result = respond(*arguments)
        clock[0] += 10
        return result

    monkeypatch.setattr(Responder, "answer", slowly)
    monkeypatch.setattr("ganba.runtime.service.time", SimpleNamespace(monotonic=lambda: clock[0]))
    answers = Service(bundle).answer([{"audio": files[5].read_bytes()}] * 64, "auto")
    assert all(one["decision"] == "bonafide" for one in answers[:4])
    assert "40 s ran out" in answers[-1]["error"]


def test_the_call_that_a_model_of_version_0_1_makes_is_answered(bundle, system, files, voiceprint):
    """Its stored model file runs against the installed package, with audio that MLflow has decoded."""
    rows = [{"audio": files[5].read_bytes(), "voiceprint": voiceprint.to_json()}]
    assert Service(str(bundle)).answer(rows, "auto") == [system.verify(voiceprint, files[5]).to_fields()]
