"""The command against what the organisers' code computes from published scores."""

import csv
import json

import pytest

from ganba.metrics.protocol import read_protocol

ASV_NAME = "ASVspoof2019.LA.asv.eval.gi.trl.scores.txt"
ASV_SCORES = f"asvspoof2019/LA/ASVspoof2019_LA_asv_scores/{ASV_NAME}"
PROTOCOL = "asvspoof2019/LA/ASVspoof2019_LA_cm_protocols/ASVspoof2019.LA.cm.eval.trl.txt"
PAIRED = "LA_dev_asv_and_cm.csv"


@pytest.fixture
def check(real_data):
    expected = json.loads((real_data / "scores/expected.json").read_text())

    def compare(name, result):
        for metric, value in expected[name].items():
            assert result[metric] == pytest.approx(value, abs=0.02 if metric == "teer" else 1e-5), metric

    return compare


@pytest.mark.parametrize("name", ["B01_LA_primary_eval.txt", "B02_LA_primary_eval.txt", "RawGAT-ST_mul_LA_eval.txt"])
def test_countermeasures(real_data, measure, check, name):
    check(name, measure(real_data / "scores" / name, "--asv-scores", real_data / ASV_SCORES))


def test_two_columns_in_another_order_than_the_protocol(real_data, measure, check, write):
    name = "B01_LA_primary_eval.txt"
    rows = map(str.split, sorted((real_data / "scores" / name).read_text().splitlines()))
    scores = write("".join(f"{row[1]} {row[5]}\n" for row in rows))
    check(name, measure(scores, "--protocol", real_data / PROTOCOL, "--asv-scores", real_data / ASV_SCORES))


def test_the_organisers_asv(real_data, measure, check):
    check(ASV_NAME, measure(real_data / ASV_SCORES))


def test_paired_scores(real_data, measure, check):
    check(PAIRED, measure(real_data / "scores" / PAIRED, "--cm-weight", 0.05))


def test_paired_scores_in_the_asvspoof5_layout(real_data, measure, check, write):
    scores, keys = ["spk\tfilename\tcm-score\tasv-score\tsasv-score"], ["spk\tfilename\tcm-label\tasv-label"]
    rows = csv.reader((real_data / "scores" / PAIRED).read_text().splitlines()[1:])
    for number, (asv, cm, label) in enumerate(rows):
        trial = f"S{number % 2}\tU{number // 2}"
        scores.append(f"{trial}\t{cm}\t{asv}\t{float(asv) + float(cm) / 20}")
        keys.append(f"{trial}\t" + ["spoof\tspoof", "bonafide\ttarget", "bonafide\tnontarget"][int(float(label))])
    check(PAIRED, measure(write("\n".join(scores)), "--protocol", write("\n".join(keys), "keys.tsv")))


def test_the_replay_protocol(real_data):
    protocol = read_protocol(real_data / "asvspoof2019/PA/ASVspoof2019_PA_cm_protocols/ASVspoof2019.PA.cm.dev.trl.txt")
    assert (len(protocol.names), protocol.is_bonafide.sum()) == (29700, 5400)
    assert [len(set(column)) for column in (protocol.speakers, protocol.environments, protocol.attacks)] == [20, 27, 10]
