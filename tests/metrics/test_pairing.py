"""t-DCF needs ASV scores of the countermeasure's own trials."""

import pytest


@pytest.fixture
def files(write):
    def make(scored, verified):
        spoofs = [f"U{number} {attack} spoof -{number}\n" for number, attack in enumerate(scored.split())]
        asv = [f"{attack} spoof 4\n" for attack in verified.split()]
        return (
            write("".join(["B - bonafide 2\n", *spoofs])),
            "--asv-scores",
            write("".join(["bonafide target 5\nbonafide nontarget 1\n", *asv]), "asv.txt"),
        )

    return make


@pytest.mark.parametrize("verified", ["A01 A02", "AA CC", "A07 A07"])
def test_other_attacks_are_refused(command, files, verified):
    result = command(*files("A07 A08", verified))
    assert (result.status, result.out) == (2, "")
    assert "scores.txt has A07, A08, but" in result.err
    assert f"asv.txt has {verified[:2]}" in result.err


@pytest.mark.parametrize(
    ("scored", "verified", "warning"),
    [
        ("A07 A08", "a08 A07", ""),
        ("A07 A08", "spoof spoof", ""),
        ("A07", "A07 A08", "also has A08"),
        ("AA AA", "AA", "has 2 spoof trials, but"),
        ("- -", "A01", "has 2 spoof trials, but"),
    ],
)
def test_weaker_signs_bring_a_warning(measure, files, scored, verified, warning):
    result = measure(*files(scored, verified))
    assert result["min_tdcf_2019"] == 0
    assert [warning in text for text in result["warnings"]] == ([True] if warning else [])


@pytest.mark.parametrize("scenario", ["LA", "PA"])
def test_published_eval_scores_against_the_asv_scores_of_dev(real_data, command, scenario):
    (asv,) = (real_data / "asvspoof2019" / scenario).glob("*asv_scores/*.dev.*")
    result = command(real_data / "scores/B01_LA_primary_eval.txt", "--asv-scores", asv)
    assert (result.status, "attacks do not match" in result.err) == (2, True)


def test_the_asv_trials_follow_the_subset(measure, write):
    scores = write("label,score,subset\nbonafide,1,eval\nspoof,2,eval\nbonafide,3,eval\n")
    rows = "label,score,subset\ntarget,5,eval\nnontarget,1,eval\nspoof,4,eval\n"
    alone = measure(scores, "--asv-scores", write(rows, "asv.csv"))
    assert measure(scores, "--asv-scores", write(rows + "spoof,-9,hidden\ntarget,0,progress\n", "asv.csv")) == alone
