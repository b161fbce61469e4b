import json

import pytest

from ganba.corpus.speakers import read_speakers
from ganba.simulate.corpus import simulate_corpus
from ganba.simulate.talkers import synthesise_talkers


@pytest.fixture(scope="session")
def talker_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulate") / "talkers"
    synthesise_talkers(folder, speakers=8, clips=5, seed=0, prefix="t")
    return folder


@pytest.fixture(scope="session", params=["LA", "PA"])
def simulated(request, talker_folder):
    """The smallest corpus in use: its folder, its scenario and its provenance."""
    folder = talker_folder.parent / request.param
    simulate_corpus(read_speakers(talker_folder), folder, request.param, seed=0, enrolment_clips=2)
    return folder, request.param, [json.loads(line) for line in (folder / "provenance.jsonl").read_text().splitlines()]
