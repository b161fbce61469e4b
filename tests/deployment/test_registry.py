"""Promotion and rollback, on the embedded store and on a real `mlflow server`."""

import itertools
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace

import mlflow
import pytest
from mlflow import MlflowClient

from benchmarks.servers import running
from ganba.errors import InputError
from ganba.pipeline import promotion, rollback
from ganba.pipeline.create import create_workspace, profile_params
from ganba.pipeline.layout import Workspace
from ganba.pipeline.registration import register_once
from ganba.runtime.manifest import Manifest
from ganba.stages import register
from ganba.tracking.identity import embedded_candidate
from ganba.tracking.model_card import COLUMNS
from ganba.tracking.production import JOURNAL, RefusedError, move_production, read_production
from ganba.tracking.store import MODEL_NAME, connect, is_embedded
from ganba.tracking.versions import fetch_bundle

ABOUT = dict.fromkeys(("pad", "asv", "defence", "commit", "data_hash", "ganba_version", "audit"), "x")
ABOUT |= {"profile": "speech", "source": "speakers", "scenario": "LA", "masked": []}
ABOUT |= {column: {"miss_pad": 1.5} for column in COLUMNS}
WRITES = ("create_", "delete_", "log_", "rename_", "restore_", "set_", "update_")
FORK = multiprocessing.get_context("fork")
# Forked children use only the store, and none of the threads that other tests leave.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


@pytest.fixture(scope="module")
def bundles(bundle, tmp_path_factory):
    """Three models for real speech, then a demo."""
    manifest, folders = Manifest.load(bundle), []
    for about in ({"note": 1}, {"note": 2}, {"note": 3}, {"profile": "demo", "source": "synthetic"}):
        folders.append(shutil.copytree(bundle, tmp_path_factory.mktemp("model") / "export"))
        replace(manifest, about=ABOUT | about).save(folders[-1])
    return folders


@pytest.fixture(scope="module", params=["sqlite", "server"])
def store(request, bundles, tmp_path_factory):
    """A workspace, and the versions of the four bundles in its store."""
    root = tmp_path_factory.mktemp("registry") / "café space"
    create_workspace(root, profile_params("demo", "LA", None, None, False))
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.setenv("NO_PROXY", "127.0.0.1")
        if request.param == "server":
            command = ["mlflow", "server", "--workers", "1", "--backend-store-uri", "sqlite:///server.db"]
            server = stack.enter_context(running(command, root.parent, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"))
            patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.port}")
        numbers = [register_once(Workspace(root), folder) for folder in bundles]
        yield root, [connect(root).get_model_version(MODEL_NAME, str(number)) for number in numbers]
        mlflow.set_tracking_uri(None)


class Registry:
    def __init__(self, root, versions):
        self.root, self.versions, self.workspace, self.client = root, versions, Workspace(root), connect(root)

    def wipe(self):
        with suppress(mlflow.MlflowException):
            self.client.delete_registered_model(MODEL_NAME)
        if journal := self.client.get_experiment_by_name(JOURNAL):
            self.client.rename_experiment(journal.experiment_id, uuid.uuid4().hex)

    def reset(self, *history, tags=None):
        self.wipe()
        self.client.create_registered_model(MODEL_NAME)
        for version in self.versions:
            kept = {name: value for name, value in version.tags.items() if tags is None or name in tags}
            self.client.create_model_version(MODEL_NAME, version.source, version.run_id, kept)
        for length in range(1, len(history) + 1):
            move_production(self.client, read_production(self.client), list(history[:length]), "set-up")

    def promote(self, number=None):
        promotion.promote(self.workspace, number, "a test")

    def roll_back(self, number=None):
        rollback.roll_back(self.workspace, number)

    def alias(self, name="production"):
        version = self.client.get_registered_model(MODEL_NAME).aliases.get(name)
        return version and int(version)

    def history(self):
        history = read_production(self.client).history
        assert self.alias() == (history[-1] if history else None)
        return history

    def export(self, bundle, root=None):
        shutil.copytree(bundle, (root or self.root) / "export", dirs_exist_ok=True)

    def bundle_in(self, alias):
        return Manifest.load(fetch_bundle(f"models:/{MODEL_NAME}@{alias}", self.root))


@pytest.fixture
def copying(store):
    registry = Registry(*store)
    registry.reset()
    yield registry
    for name in ("export", "production"):
        shutil.rmtree(registry.root / name, ignore_errors=True)
    (registry.root / "production.dvc").unlink(missing_ok=True)


@pytest.fixture
def registry(copying, monkeypatch):
    """Without the copy for DVC, which takes a second each time."""
    for module in (promotion, rollback):
        monkeypatch.setattr(module, "save_copy", lambda workspace: None)
    return copying


@pytest.fixture
def lose_files(store):
    moved = []

    def lose(number):
        model = next(store[0].parent.glob(f"**/{store[1][number - 1].run_id}/artifacts/model"))
        moved.append((model.rename(model.with_name("lost")), model))

    yield lose
    for lost, model in moved:
        lost.rename(model)


def after_write(patch, count, act):
    """Call `act` once, just after the store's write number `count`. Returns a list that then holds what it returned."""
    writes, done = itertools.count(1), []

    def watch(method):
        def write(*arguments, **options):
            result = method(*arguments, **options)
            if next(writes) == count:
                done.append(act())
            return result

        return write

    for name in dir(MlflowClient):
        if name.startswith(WRITES):
            patch.setattr(MlflowClient, name, watch(getattr(MlflowClient, name)))
    return done


def killed_at(count, command):
    def child():
        after_write(pytest.MonkeyPatch(), count, lambda: os.kill(os.getpid(), signal.SIGKILL))
        command()

    process = FORK.Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def succeeds(command, *arguments):
    try:
        command(*arguments)
    except RefusedError:
        return False
    return True


@pytest.mark.parametrize(
    ("before", "command", "number", "after"),
    [([], "promote", 1, [1]), ([1], "promote", 2, [1, 2]), ([1, 2], "roll_back", None, [1])],
)
def test_a_kill_at_any_write_leaves_all_of_a_move_or_none(registry, before, command, number, after):
    outcomes = []
    for count in range(1, 20):
        registry.reset(*before)
        if not killed_at(count, lambda: getattr(registry, command)(number)):
            break
        outcomes.append(history := registry.history())
        with pytest.raises((RefusedError, InputError), match=r"was not in production|nothing to roll back"):
            registry.roll_back(3)
        registry.promote(3)
        assert registry.history() == [*history, 3]
    assert registry.history() == after
    assert outcomes == [before] * outcomes.count(before) + [after] * outcomes.count(after)
    assert before in outcomes and after in outcomes


@pytest.mark.parametrize("before", [[], [1]])
def test_a_promotion_overtaken_at_any_write_is_in_the_history_only_if_it_succeeds(registry, before):
    outcomes = set()
    for count in range(1, 20):
        registry.reset(*before)
        with pytest.MonkeyPatch.context() as patch:
            overtaken = after_write(patch, count, lambda: succeeds(registry.promote, 3))
            first = succeeds(registry.promote, 2)
        if not overtaken:
            break
        assert registry.history() == before + [2] * first + [3] * overtaken[0]
        outcomes.add(first)
    assert outcomes == {False, True}


def test_of_simultaneous_moves_from_one_state_exactly_one_succeeds(registry):
    start, together = read_production(registry.client), FORK.Barrier(3)

    def child(number):
        together.wait(30)
        sys.exit(0 if succeeds(move_production, connect(registry.root), start, [number], "a race") else 3)

    processes = {number: FORK.Process(target=child, args=(number,)) for number in (1, 2, 3)}
    for action in ("start", "join"):
        for process in processes.values():
            getattr(process, action)()
    assert sorted(process.exitcode for process in processes.values()) == [0, 3, 3]
    assert registry.history() == [number for number, process in processes.items() if process.exitcode == 0]


def test_rollback_goes_back_through_the_history_even_after_a_move_by_hand(registry):
    registry.reset(1, 2)
    registry.client.set_registered_model_alias(MODEL_NAME, "production", "3")
    with pytest.raises(RefusedError, match="Version 4 was not in production"):
        registry.roll_back(4)
    registry.roll_back()
    assert registry.history() == [1, 2]
    registry.client.delete_experiment(registry.client.get_experiment_by_name(JOURNAL).experiment_id)
    registry.roll_back(1)
    assert registry.history() == [1]
    with pytest.raises(InputError, match="No version is known"):
        registry.roll_back()


@pytest.mark.parametrize(("recorded", "alias", "history"), [([1, 2, 3], 3, [1, 2, 3]), ([1, 2], 3, [1, 2, 3])])
def test_the_history_of_version_0_1_opens_whole(registry, recorded, alias, history):
    """It was only a tag, written after the alias."""
    registry.reset(tags=("profile", "scenario"))
    registry.client.set_registered_model_alias(MODEL_NAME, "production", str(alias))
    registry.client.set_registered_model_tag(MODEL_NAME, "production_history", json.dumps(recorded))
    while len(history) > 1:
        assert registry.history() == history
        registry.roll_back()
        history = history[:-1]
    assert registry.history() == [1]


def test_an_override_is_recorded_and_never_puts_a_demo_over_a_real_model(registry):
    with pytest.raises(InputError, match="needs a reason"):
        promotion.promote(registry.workspace, 1, " ")
    reason = "'é\"\n" * 500
    promotion.promote(registry.workspace, 1, reason)
    assert any(f"Override: {reason}" in tag for tag in registry.client.get_model_version(MODEL_NAME, "1").tags.values())
    with pytest.raises(RefusedError, match="a demo model"):
        registry.promote(4)
    with pytest.raises(InputError, match="Cannot fetch models:/ganba-pad/9"):
        registry.promote(9)
    assert registry.history() == [1]


@pytest.mark.parametrize("tags", [None, ("profile", "scenario")], ids=["now", "0.1"])
def test_lost_files_of_production_do_not_block_a_healthy_version(registry, lose_files, capsys, tags):
    registry.reset(1, tags=tags)
    lose_files(1)
    with pytest.raises(RefusedError, match="a demo model"):
        registry.promote(4)
    registry.promote(2)
    assert "version 1 of ganba-pad are missing or damaged" in capsys.readouterr().err
    for command in (lambda: registry.promote(1), registry.roll_back):
        with pytest.raises(InputError, match="version 1 of ganba-pad are missing"):
            command()
    assert registry.history() == [1, 2]


def test_a_bare_promote_takes_the_model_that_the_workspace_shows(registry, bundles):
    registry.export(bundles[2])
    register.run(registry.workspace)
    assert registry.alias("candidate") == 3
    assert embedded_candidate(registry.root, Manifest.load(bundles[2]), False) == (
        3 if is_embedded(registry.root) else None
    )

    experiment = registry.root / ".dvc" / "tmp" / "exps" / "standalone" / "copy"
    registry.export(bundles[1], experiment)
    register.run(Workspace(experiment))
    assert registry.alias("candidate") == 3

    # As `git checkout` and `dvc checkout` do.
    registry.export(bundles[0])
    registry.promote()
    assert (registry.alias("candidate"), registry.history()) == (1, [1])
    assert len(registry.client.search_model_versions()) == len(bundles)


def test_the_workspaces_model_registers_again_when_its_files_are_lost(registry, bundles, lose_files):
    registry.export(bundles[0])
    register.run(registry.workspace)
    lose_files(1)
    register.run(registry.workspace)
    assert registry.alias("candidate") == 5
    assert registry.bundle_in("candidate") == Manifest.load(bundles[0])


def test_production_and_its_history_are_recovered_from_what_was_pushed(copying, bundles, lose_files, tmp_path, capsys):
    def run(line, root=copying.root):
        subprocess.run(line.replace("dvc ", f"'{sys.executable}' -m dvc ", 1), shell=True, cwd=root, check=True)

    copying.reset(2)
    copying.promote(3)
    run(f"dvc remote add --force --default storage {tmp_path / 'remote'}")
    run("git add --all && git -c user.name=t -c user.email=t commit -qm Results && dvc push production.dvc")
    lose_files(2)
    copying.roll_back()
    assert copying.bundle_in("production") == Manifest.load(bundles[1])

    run(f"git clone -q . {tmp_path / 'clone'}")
    copying.wipe()
    clone = Registry(tmp_path / "clone", [])
    clone.export(bundles[0])
    register.run(clone.workspace)
    assert "Run `dvc pull production.dvc`" in capsys.readouterr().err
    with pytest.raises(InputError, match="dvc pull"):
        clone.promote()
    run("dvc pull production.dvc", clone.root)
    register.run(clone.workspace)
    assert clone.bundle_in("candidate") == Manifest.load(bundles[0])
    assert clone.bundle_in("production") == Manifest.load(bundles[2])
    assert clone.history() == [2, 3]
    assert Manifest.load(fetch_bundle("models:/ganba-pad/2", clone.root)) == Manifest.load(bundles[1])
