"""The pipeline's files and parameters, without running it."""

import ast
import re
import tarfile
from pathlib import Path

import numpy as np
import pytest

from ganba.audio.write import write_audio
from ganba.corpus.librispeech import gather_librispeech
from ganba.corpus.speakers import read_speakers
from ganba.defences import DEFENCES
from ganba.errors import InputError
from ganba.models.asv.verifier import BACK_ENDS
from ganba.models.pad.spectrogram import NETWORKS
from ganba.pipeline.create import TEMPLATE, create_workspace, profile_params
from ganba.pipeline.fingerprints import PACKAGE, stage_names
from ganba.pipeline.params import check_params, read_yaml
from ganba.simulate.talkers import synthesise_talkers

ROOT = Path(__file__).parents[3]


def test_stages_holds_the_stages_of_dvc_yaml_and_nothing_else():
    assert sorted(read_yaml(ROOT / "dvc.yaml")["stages"]) == stage_names()


def test_no_code_tests_the_name_of_a_defence_or_a_network():
    # The attack and the package are also called ganba.
    names = {*DEFENCES, *NETWORKS, "adv-"} - {"ganba"}
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            is_prefix_test = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("startswith", "endswith")
            if isinstance(node, ast.Compare | ast.MatchValue) or is_prefix_test:
                assert not names & {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}, file


def test_the_checkout_is_a_valid_workspace():
    assert check_params(read_yaml(ROOT / "params.yaml")).profile == "demo"
    assert (ROOT / ".dvc/config").read_text().startswith((TEMPLATE / "dvc-config").read_text())


def test_the_parameters_offer_what_is_registered():
    params = check_params(profile_params("demo", "LA", None, None, True, [f"back_ends={list(BACK_ENDS)}"]))
    assert (params.back_ends, set(params.all_defences)) == (list(BACK_ENDS), set(DEFENCES))


def test_the_asvspoof_profile_has_the_papers_settings(tmp_path):
    params = check_params(profile_params("asvspoof2019", "PA", tmp_path, tmp_path))
    assert (params.pad.window_frames, params.asv.width, params.pgd.steps, params.defence.pgd_steps) == (
        600,
        512,
        100,
        30,
    )
    assert (params.ganba.alpha, params.ganba.beta, params.ganba.learning_rate) == (10, 0.001, 3e-4)
    assert params.evaluation.spoofs is None and params.defence.train_asv and len(params.black_box.students) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("pad.stepz=3", "pad.stepz: no such parameter"),
        ("seed=3", "seed: no such parameter"),
        ("pad.steps=0", "pad.steps: .*greater than or equal to 1"),
        ("pad.steps=true", "pad.steps: it must be a number. It is true"),
        ("seeds=[0, true]", "seeds.1: it must be a number"),
        ("pgd.epsilon=True", "pgd.epsilon: it must be a number"),
        ("audit.quick.epsilons=[true]", "audit.quick.epsilons.0: it must be a number"),
        ("pad.steps=2027-13-45", "pad.steps: .*It is '2027-13-45'"),
        ("pad.steps=!!int x", "cannot be read as YAML"),
        ("pad.lcnn_widths=[2,2,2,2,2,2,2,2,2,2,2] pad.window_frames=32", "pad.window_frames is too short for lcnn"),
        ("own.pads={lcnn: 'a:b'}", "as one of ours is named"),
        ("own.pads={../x: 'a:b'}", "should match pattern"),
        ("own.asv=model.py", "write it as module:function"),
        ("pad.steps=many", "pad.steps: .*It is 'many'"),
        ("pad.learning_rate=.nan", "pad.learning_rate"),
        ("pad.window_frames=33", "multiple of 2"),
        ("pad.lcnn_widths=[8,8,8,8]", "a pair for each stage"),
        ("pgd.epsilon=-1", "pgd.epsilon"),
        ("pads=[lcnn,lcnn]", "listed twice"),
        ("pads=[lcn]", "pads names 'lcn'. Choose among lcnn, "),
        ("launcher=run 'x", "launcher: No closing quotation"),
        ("robust.network=wide", "robust.network names 'wide'"),
        ("corpus.source=speaker", "Choose among synthetic, librispeech, speakers, asvspoof2019"),
        ("defences=[adv-pgd]", "belongs in the list black_box.defences"),
        ("black_box.defences=[adv-pgd]", "add that to students"),
        ("corpus.path=/elsewhere", "set source to speakers"),
    ],
)
def test_a_bad_parameter_is_named(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        create_workspace(tmp_path, profile_params("demo", "LA", None, None, changes=re.split(r" (?=pad\.)", change)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_params_saved_on_windows_read_the_same(tmp_path, encoding):
    text = (TEMPLATE / "defaults.yaml").read_text(encoding="utf-8")
    (tmp_path / "params.yaml").write_text(text, encoding=encoding, newline="\r\n")
    assert check_params(read_yaml(tmp_path / "params.yaml")) == check_params(read_yaml(TEMPLATE / "defaults.yaml"))


def test_init_refuses_a_wrong_or_overlapping_corpus_and_makes_nothing(tmp_path):
    (tmp_path / "speech").mkdir()
    for corpus, background, message in (("absent", None, "not a folder"), ("speech", tmp_path / "speech", "overlap")):
        with pytest.raises(InputError, match=message):
            create_workspace(tmp_path / "new", profile_params("speech", "LA", tmp_path / corpus, background))
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["params.yaml", "data/notes.txt", "reports/mine.txt"])
def test_init_overwrites_nothing(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="Choose another folder"):
        create_workspace(tmp_path, profile_params("demo", "LA", None, None))
    assert (tmp_path / name).read_text() == "mine"


def test_a_librispeech_archive_becomes_a_folder_of_speakers(tmp_path):
    source = tmp_path / "source"
    for speaker in ("84", "174"):
        for clip in range(6):
            path = source / "dev-clean" / speaker / str(clip // 3) / f"{speaker}-{clip // 3}-{clip}.flac"
            path.parent.mkdir(parents=True, exist_ok=True)
            write_audio(path, np.zeros(100))
    (source / "SPEAKERS.TXT").write_text(
        "; A note\n;ID |SEX| SUBSET\n84 | F | dev-clean | 8 | A\n174 | M | dev-clean | 8 | |B|\n"
    )
    (tmp_path / "downloads").mkdir()
    with tarfile.open(tmp_path / "downloads" / "dev-clean.tar.gz", "w:gz") as archive:
        archive.add(source, "LibriSpeech")
    gather_librispeech(tmp_path / "downloads", tmp_path / "talkers", clips=3)
    found = {(speaker.name, speaker.gender, len(speaker.clips)) for speaker in read_speakers(tmp_path / "talkers")}
    assert found == {("84", "f", 3), ("174", "m", 3)}


def test_a_speaker_in_both_corpus_and_background_is_refused(tmp_path):
    synthesise_talkers(tmp_path / "corpus", 6, 1, 0, "t")
    synthesise_talkers(tmp_path / "background", 2, 1, 1, "t")
    with pytest.raises(InputError, match="both have the speakers"):
        create_workspace(tmp_path / "new", profile_params("speech", "LA", tmp_path / "corpus", tmp_path / "background"))


def test_a_change_behind_a_linked_folder_reaches_the_pipeline(make_workspace, tmp_path):
    synthesise_talkers(tmp_path / "corpus", 6, 2, 0, "t")
    speaker = next(path for path in (tmp_path / "corpus").iterdir() if path.is_dir())
    speaker.symlink_to(speaker.rename(tmp_path / "elsewhere"))
    shell = make_workspace(corpus={"source": "speakers", "path": str(tmp_path / "corpus")})

    def listing():
        shell.run("dvc", "repro", "check")
        return (shell.root / "data/inputs/corpus").read_text()

    before = listing()
    next(speaker.iterdir()).touch()
    assert listing() == before
    next(speaker.iterdir()).unlink()
    assert listing() != before
