"""Several commands at once."""

import subprocess
import sys

from ganba.atomic import replacing
from ganba.pipeline.layout import Workspace


def test_two_writers_of_one_folder_leave_each_other_alone(tmp_path):
    workspace, target = Workspace(tmp_path), tmp_path / "audits" / "same"
    with workspace.writing(target) as first:
        (first / "early").touch()
        with workspace.writing(target) as second:
            (second / "other").touch()
        assert [path.name for path in target.iterdir()] == ["other"]
        (first / "late").touch()
    assert sorted(path.name for path in target.iterdir()) == ["early", "late"]
    assert list((tmp_path / ".ganba/temporary").iterdir()) == []


def test_what_a_killed_writer_left_is_removed_and_what_a_live_one_holds_is_not(tmp_path):
    code = (
        "import pathlib, sys; from ganba.pipeline.layout import Workspace\n"
        "with Workspace(pathlib.Path.cwd()).writing(pathlib.Path.cwd() / 'out') as folder:\n"
        "    (folder / 'half').touch(); print(flush=True); sys.stdin.read()"
    )

    def halves_after_another_write():
        with Workspace(tmp_path).writing(tmp_path / "other"):
            return len(list(tmp_path.rglob("half")))

    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert halves_after_another_write() == 1
        other.kill()
    assert halves_after_another_write() == 0 and not (tmp_path / "out").exists()


def test_two_processes_replacing_one_file_have_a_draft_each(tmp_path):
    code = (
        "import pathlib; from ganba.atomic import replacing\nwith replacing(pathlib.Path('f')) as p: p.write_text('b')"
    )
    with replacing(tmp_path / "f") as partial:
        partial.write_text("a")
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_text() == "a"
