import pytest

from ganba.errors import InputError
from ganba.tables import read_table


@pytest.mark.parametrize(
    "text",
    [
        "a 1\nb 2\n",
        "\ufeffa\t1\r\nb\t2",
        "a,1\rb,2\r",
        "  a   1 \nb\t2\n",
        "a ; 1\n;\nb ; 2\n",
        '"a","1"\n"b", "2"\n',
        '"a"  1\n"b"\t2 \n',
        "sep=,\n,a,1,,\n,b,2,,\n",
        "# made by hand, today\na 1\nb 2\n",
    ],
)
def test_spellings_give_the_same_rows(write, text):
    assert read_table(write(text)).rows == [("a", "1"), ("b", "2")]


@pytest.mark.parametrize("mark", " ,")
def test_line_numbers_count_what_is_skipped(write, mark):
    assert read_table(write(f"# note\n\na{mark}1\r\n\r\nb{mark}2\n")).lines == [3, 5]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ('"a, b" 1', ("a, b", "1")),
        ('"a\nb",1\nc,2', ("a\nb", "1")),
        ("a b,1", ("a b", "1")),
        ("a;0,5", ("a", "0,5")),
        ("a -0,5", ("a", "-0,5")),
        ("a,,1\nb,c,2", ("a", "", "1")),
        ("#1.wav 2", ("#1.wav", "2")),
    ],
)
def test_cells_stay_whole(write, text, row):
    assert read_table(write(text)).rows[0] == row


def test_an_enrolment_list_splits_on_both_marks(write):
    assert read_table(write("S1 a,b\nS2 c,d,e\n")).split_on_spaces().rows == [("S1", "a", "b"), ("S2", "c", "d", "e")]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\n \n", "is empty"), ("a 1".encode("utf-16"), "not UTF-8"), (b'a,1\n"b,2\nc,3\n', "line 2.*quotation")],
)
def test_unreadable_text_is_refused(tmp_path, content, message):
    (tmp_path / "table").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table")
