"""`ganba serve`. Most tests run it in a thread, where they can hold its work up at a chosen point."""

import io
import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import mlflow
import numpy as np
import pytest
import soundfile
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.servers import Message, Server, form, ganba_serve, register
from benchmarks.soak import mixed_cases, promote, soak, stricter, wait_for_version
from ganba import InputError, System, Voiceprint
from ganba.runtime.decision_log import DecisionLog
from ganba.runtime.graphs import Graphs
from ganba.serving.app import create_app
from ganba.serving.door import Rules
from ganba.serving.lanes import Lanes
from ganba.serving.live_model import LiveModel
from ganba.serving.server import check_token
from ganba.tracking.store import connect

TOKEN = "0123456789abcdef"
MAX_BYTES = 8_000_000


@pytest.fixture
def start(bundle, tmp_path):
    @contextmanager
    def started(token=None, upload_seconds=60, short=8, long=1):
        model = LiveModel(str(bundle), "cpu", DecisionLog(tmp_path / "log.jsonl"))
        app = create_app(model, Rules(token, MAX_BYTES, upload_seconds), Lanes(short, long))
        server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None, timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield Server(listener.getsockname()[1], 0)
            finally:
                server.should_exit = True
                thread.join()

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(started(**options))


@pytest.fixture(scope="module")
def audio(files):
    return "audio", files[5].read_bytes()


@pytest.fixture(scope="module")
def long_call(clips):
    """Small enough to pass for a short request."""
    file = io.BytesIO()
    soundfile.write(file, np.resize(clips[5], 140 * 16_000), 16_000, format="WAV")
    return form("score", ("audio", file.getvalue()))


@pytest.fixture
def held(monkeypatch):
    """Each stretch of a long call is noted in `held.stretches`, and then waits for `held.set()`."""
    event, screen = threading.Event(), Graphs.screen
    event.stretches = []

    def wait_and_screen(graphs, waveforms):
        if waveforms.size >= 12 * 16_000:
            event.stretches.append(waveforms.size)
            event.wait(60)
        return screen(graphs, waveforms)

    monkeypatch.setattr(Graphs, "screen", wait_and_screen)
    yield event
    event.set()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


def begin(server, message, length=None):
    """A connection on which the request is sent, but no answer read. A `length` promises more than is sent."""
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    headers = {"Content-Type": message.content_type, "Content-Length": str(length or len(message.body))}
    connection.request("POST", message.path, message.body, headers)
    return connection


def test_answers_are_the_librarys_and_the_log_holds_no_voice(start, system, files, audio, tmp_path):
    server = start()
    scored = server.send(form("score", audio))
    assert (json.loads(scored.text), scored.model) == (system.score(files[5]).to_fields(), system.manifest.id)
    enrolled = server.send(form("enrol", audio, ("audio", files[4].read_bytes()))).text
    assert (voiceprint := Voiceprint.from_json(enrolled)) == system.enrol([files[5], files[4]])
    verified = server.send(
        form("verify", ("audio", files[0].read_bytes()), ("voiceprint", enrolled.encode("utf-8-sig")))
    )
    assert json.loads(verified.text) == (expected := system.verify(voiceprint, files[0])).to_fields()

    log = tmp_path / "log.jsonl"
    lines = list(map(json.loads, log.read_text().splitlines()))
    assert [line["task"] for line in lines] == ["score", "enrol", "verify"]
    assert set(lines[2]) == {
        *("format_version", "time", "task", "model", "version", "pad_threshold", "asv_threshold"),
        *(
            "accepted",
            "pad_score",
            "asv_score",
            "rejected_by",
            "seconds",
            "band",
            "bass_db",
            "presence_db",
            "treble_db",
        ),
    }
    assert (lines[2]["asv_score"], lines[2]["asv_threshold"]) == (expected.asv_score, system.manifest.asv_threshold)
    assert log.stat().st_size < 1500 and log.stat().st_mode & 0o077 == 0
    assert metric(server, "ganba_decisions_total", decision="rejected_by_pad") == 1
    assert metric(server, "ganba_requests_total", status="200") == 3
    assert json.loads(server.get("/health").text) == {"status": "ok", "model": system.manifest.id, "version": None}
    assert "/openapi.json" in server.get("/docs").text


def test_the_options_are_the_commands(start, system, clips):
    soundfile.write(file := io.BytesIO(), np.stack([clips[n][:48_000] for n in (5, 0)], axis=1), 16_000, format="WAV")
    server, audio = start(), ("audio", file.getvalue())

    def send(**options):
        message = form("score", audio, *((name, value.encode()) for name, value in options.items()))
        # Only the first part is a file.
        head, mark, rest = message.body.partition(b'; filename="upload"')
        return json.loads(
            server.send(Message("/score", head + mark + rest.replace(mark, b""), message.content_type)).text
        )

    assert "different talkers" in send()["error"] and "true or false" in send(channel="1", segments="maybe")["error"]
    expected = system.score(audio[1], "right", segments=True)
    assert send(channel="right", segments="true") == json.loads(json.dumps(expected.to_fields()))


def test_no_decision_is_given_that_cannot_be_logged(start, audio, tmp_path):
    server = start()
    (tmp_path / "log.jsonl").unlink()
    (tmp_path / "log.jsonl").mkdir()
    assert server.send(form("score", audio)).status == 503
    (tmp_path / "log.jsonl").rmdir()
    assert server.send(form("score", audio)).status == 200


def test_bad_requests_get_a_short_cause(start, audio, voiceprint, files):
    server, claim, whole = start(), ("voiceprint", voiceprint.to_json().encode()), form("score", audio)
    too_long = io.BytesIO()
    soundfile.write(too_long, np.zeros(3901 * 8_000, np.int16), 8_000, format="FLAC")
    for message, status, cause in [
        (form("score", audio, claim), 422, "'voiceprint' is unknown"),
        (form("verify", audio, ("voicePrint", claim[1])), 422, "'voicePrint' is unknown"),
        (form("score", audio, ("x" * 900, b"")), 422, "is unknown"),
        (form("score?voiceprint=alice", audio), 422, "'voiceprint' is unknown"),
        (form("verify", audio), 422, "voiceprint is missing"),
        (form("verify", audio, claim, claim), 422, "several voiceprints"),
        (form("verify", audio, audio, claim), 422, "2 recordings"),
        (form("verify", audio, ("voiceprint", audio[1])), 422, "not a voiceprint"),
        (form("verify", claim), 422, "0 recordings"),
        (form("enrol", *[("audio", b"")] * 66), 400, "Too many files"),
        (form("enrol", audio, ("audio", files[0].read_bytes())), 422, "Recording 2 cannot be enrolled"),
        (form("score", ("audio", bytes(files[5]))), 422, "not audio"),
        (form("score", ("audio", too_long.getvalue())), 413, "limit of 3900 s"),
        (Message("/score", whole.body.replace(b'; filename="upload"', b""), whole.content_type), 422, "uploaded file"),
        (Message("/score", audio[1], "audio/flac"), 415, "multipart/form-data"),
        (Message("/score", audio[1], whole.content_type), 400, "multipart"),
        (Message("/score", form("score", audio, claim).body[:-99], whole.content_type), 400, "cut short"),
    ]:
        reply = server.send(message)
        assert reply.status == status and cause in json.loads(reply.text)["error"], reply
        assert len(reply.text) < 200
    assert metric(server, "ganba_decisions_total") == 0


def test_too_large_is_refused_before_it_is_sent(start):
    server = start()
    response = begin(server, form("score"), MAX_BYTES + 1).getresponse()
    assert response.status == 413 and b"limit of 8 MB" in response.read()
    message = form("score", ("audio", bytes(MAX_BYTES)))
    reply = server.send(Message(message.path, iter([message.body]), message.content_type))
    assert reply.status == 413 and "limit of 8 MB" in reply.text


def test_waiting_work_is_limited_and_a_stalled_upload_loses_its_place(start, audio):
    server, message = start(short=1, upload_seconds=1), form("score", audio)
    stalled = begin(server, Message("/score", message.body[:500], message.content_type), len(message.body))
    until(lambda: metric(server, "ganba_waiting", lane="short") == 1)
    assert server.send(message).status == 503
    assert stalled.getresponse().status == 408
    assert server.send(message).status == 200


def test_a_long_call_holds_up_only_other_long_calls(start, held, long_call, audio, system):
    server = start()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(server.send, long_call)
        until(lambda: held.stretches)
        assert server.send(long_call).status == 503
        assert begin(server, form("score"), MAX_BYTES).getresponse().status == 503
        assert server.send(form("score", audio)).status == 200
        assert not first.done()
        held.set()
    assert first.result().status == 200 and len(held.stretches) >= 7


def test_work_for_a_client_that_has_gone_is_dropped(start, held, long_call, tmp_path):
    server = start(long=2)
    connections = [begin(server, long_call) for _ in range(2)]
    until(lambda: held.stretches and metric(server, "ganba_waiting", lane="long") == 2)
    for connection in connections:
        connection.close()
    until(lambda: metric(server, "ganba_requests_total", status="499") == 2)
    held.set()
    counts = [(server.send(long_call).status, len(held.stretches)) for _ in range(2)]
    assert counts[0][0] == 200 and counts[0][1] <= counts[1][1] - counts[0][1] + 2
    assert len((tmp_path / "log.jsonl").read_text().splitlines()) == 2


def test_a_token_guards_everything_but_health_and_the_manual(start, audio):
    server = start(token=TOKEN)
    for given, status in (
        ("", 401),
        (TOKEN, 401),
        (f"Bearer {TOKEN}0", 401),
        ("Bearer é", 401),
        (f"bearer {TOKEN}", 200),
    ):
        assert server.send(form("score", audio), headers={"Authorization": given}).status == status
        assert server.get("/metrics", {"Authorization": given}).status == status
    assert server.get("/health").status == 200
    assert "token" in json.loads(server.get("/openapi.json").text)["components"]["securitySchemes"]


@pytest.mark.parametrize(
    ("host", "token"),
    [("0.0.0.0", None), ("::", None), ("", None), ("example.org", None), ("127.0.0.1", ""), ("::1", "x")],
)
def test_any_address_but_loopback_needs_a_good_token(host, token):
    with pytest.raises(InputError, match="GANBA_TOKEN"):
        check_token(host, token)
    check_token(host, TOKEN)
    check_token("localhost", None)


def test_schemathesis_finds_no_server_error(start, tmp_path):
    server = start(token=TOKEN)
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"http://127.0.0.1:{server.port}/openapi.json"]
    options = ["--checks", checks, "--max-examples", "25", "--seed", "0", "--header", f"Authorization: Bearer {TOKEN}"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert 'status="422"' in server.get("/metrics", {"Authorization": f"Bearer {TOKEN}"}).text


def test_the_command_follows_its_alias_under_load(bundle, files, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    clips = [file.read_bytes() for file in files]
    bundles = [bundle, stricter(bundle, tmp_path / "stricter", clips)]
    assert [register(one, tmp_path) for one in (*bundles, bundle)] == [1, 2, 3]
    promote(client := connect(tmp_path), 1)
    good, bad = mixed_cases(bundles, clips, too_large=1_000_001)
    with ganba_serve("models:/ganba-pad@production", tmp_path, "--max-megabytes", "1") as server:
        models = soak(server, client, good, bad, 300)
        assert len(models) == 3 and models[None] == 30
        assert len((tmp_path / "decisions.jsonl").read_text().splitlines()) == 270

        next(tmp_path.glob(f"mlartifacts/{client.get_model_version('ganba-pad', '3').run_id}/**/pad.onnx")).unlink()
        promote(client, 3)
        until(lambda: json.loads(server.get("/health").text)["status"] == "stale")
        assert server.send(good[1].message).model == System(bundles[1]).manifest.id
        promote(client, 1)
        wait_for_version(server, 1)
        assert server.send(good[1].message).model == System(bundle).manifest.id
    mlflow.set_tracking_uri(None)
