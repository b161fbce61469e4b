import base64
import json
from dataclasses import asdict

import mlflow
import pytest

from benchmarks.serving import register, request, serve
from ganba import InputError, Voiceprint
from ganba.tracking.registry import fetch_bundle

# MLflow's own use of pandas, as it saves the input example.
pytestmark = pytest.mark.filterwarnings("ignore:Operation with range is deprecated")


@pytest.fixture(scope="module")
def root(bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        assert register(bundle, folder) == "models:/ganba-pad/1"
        yield folder
        mlflow.set_tracking_uri(None)


@pytest.fixture(scope="module")
def server(root):
    with serve("models:/ganba-pad@candidate", root) as running:
        yield running


def answer(server, body):
    status, text = server.post(body)
    assert status == 200, text
    return json.loads(text, parse_constant=pytest.fail)["predictions"]


@pytest.mark.parametrize("address", ["models:/ganba-pad@candidate", "models:/ganba-pad/1"])
def test_fetched_bundle_is_the_registered_one(root, bundle, address):
    fetched = fetch_bundle(address, root)
    assert all(file.read_bytes() == (fetched / file.name).read_bytes() for file in bundle.iterdir())
    requirements = (fetched.parents[1] / "requirements.txt").read_text().split()
    assert {line.partition("==")[0] for line in requirements} == {"mlflow", "av", "numpy", "onnxruntime"}


@pytest.mark.parametrize("address", ["models:/ganba-pad@production", "models:/ganba-pad/2", "models:/other/1"])
def test_missing_version_is_named(root, address):
    with pytest.raises(InputError, match=f"Cannot fetch {address}"):
        fetch_bundle(address, root)


def test_server_scores_enrols_and_verifies(server, system, files):
    audio = files[5].read_bytes()
    assert answer(server, request(audio)) == [asdict(system.score(audio))]
    assert answer(server, {"inputs": {"audio": [base64.b64encode(audio).decode()]}}) == [asdict(system.score(audio))]
    enrolled = answer(server, request(audio) | {"params": {"task": "enrol"}})[0]["voiceprint"]
    assert Voiceprint.from_json(enrolled) == system.enrol(audio)
    rows = [request(file.read_bytes(), voiceprint=enrolled)["dataframe_records"][0] for file in files]
    expected = [asdict(system.verify(system.enrol(audio), file)) for file in files]
    assert answer(server, {"dataframe_records": rows}) == expected


def test_input_example_is_answered(server, root):
    example = fetch_bundle("models:/ganba-pad/1", root).parents[1] / "serving_input_example.json"
    assert answer(server, example.read_text())[0]["decision"] in ("bonafide", "spoof")


def test_bad_requests_name_their_cause_and_the_server_lives(server, files):
    audio = files[5].read_bytes()
    row = request(audio)["dataframe_records"][0]
    for body, cause in [
        (request(bytes(files[5])), "not audio"),
        (request(audio[:9000]), "truncated"),
        (request(audio, voiceprint=str(files[5])), "not a voiceprint"),
        (request(audio) | {"params": {"task": "verify"}}, "voiceprint is missing"),
        (request(audio) | {"params": {"task": "x"}}, "no task"),
        (request(files[0].read_bytes()) | {"params": {"task": "enrol"}}, "PAD rejects"),
        ({"dataframe_records": [row, {"audio": ""}]}, "Row 2: The audio is empty"),
        ({"dataframe_records": [{"audio": "AAAA"}] * 65}, "65 rows"),
        ({"dataframe_records": [{}]}, "missing inputs"),
        ("{", "JSON"),
    ]:
        status, text = server.post(body)
        assert status == 400
        assert cause in text
    assert answer(server, request(audio))
