import pytest

from tests.team_models import write_piper_voice

# Python runs this in each stage's process.
NOTE_IMPORTS = """
import atexit, os, pathlib, sys

def note():
    if sys.argv[1:2] == ["stage"]:
        files = [module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "ganba"]
        with pathlib.Path(__file__).with_name(sys.argv[2] + ".imports").open("a") as notes:
            print(*files, sep="\\n", file=notes)

atexit.register(note)
"""


@pytest.fixture(scope="session")
def imports(tmp_path_factory):
    """A folder that gets a file for each stage, with the modules that it imported."""
    folder = tmp_path_factory.mktemp("imports")
    (folder / "sitecustomize.py").write_text(NOTE_IMPORTS)
    return folder


@pytest.fixture(scope="session")
def matrix(make_workspace, imports, tmp_path_factory):
    write_piper_voice((voices := tmp_path_factory.mktemp("voices")) / "tone.onnx", 500)
    shell = make_workspace(
        "PA", matrix=True, telephone_share=0, search={"defence_trials": 2}, defence={"train_asv": True}
    )
    shell.set(neural_spoofs=["piper"], neural={"piper": {"model": str(voices), "voices": ["tone.onnx"]}})
    shell.run("dvc", "repro", PYTHONPATH=":".join(filter(None, [str(imports), shell.env.get("PYTHONPATH")])))
    return shell
