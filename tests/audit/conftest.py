import numpy as np
import pytest
import torch

from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.corpus import Corpus
from ganba.corpus.ingest import ingest
from ganba.corpus.speakers import read_speakers
from ganba.evaluation.audit.audit import Audit
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import Labels
from ganba.evaluation.scoreboard import Scoreboard
from ganba.features.batches import over_clips
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.settings import AuditSettings, PadSettings
from ganba.simulate.corpus import simulate_corpus
from ganba.simulate.talkers import synthesise_talkers
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer
from ganba.training.pad import train_pad

CPU = torch.device("cpu")
TRAINER = Trainer("test", CPU, 0)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    synthesise_talkers(folder / "talkers", 10, 6, 0, "t")
    simulate_corpus(read_speakers(folder / "talkers"), folder / "LA", "LA", 0, 2, 2, workers=1)
    ingest(read_asvspoof(folder / "LA", "LA"), folder / "corpus")
    return TrainCrops.of(Corpus(folder / "corpus"), CPU)


@pytest.fixture(scope="session")
def lcnn(data):
    pad = TRAINER.new(lambda: build_detector(PadSpec("lcnn", 32, (4, 4, 8))))
    return train_pad(pad, data, PadSettings(32, (4, 4, 8), 150, 16, 0.003), TRAINER)


@pytest.fixture(scope="session")
def make_audit(data, lcnn):
    def make(pad, embedder=None):
        corpus, rows = data.corpus, np.arange(len(data.corpus))
        verifier = TRAINER.new(lambda: Verifier(embedder or XVector(16), 8)).eval()
        # Centred, the embeddings of an untrained network still tell clips apart.
        verifier.centre += torch.tensor(over_clips(verifier.embedder, corpus.audio, rows[::8], CPU, "").mean(0))
        scores, embeddings = (over_clips(each, corpus.audio, rows, CPU, "") for each in (pad.score, verifier.embed))
        subject = Subject(Labels("pad", "plda"), pad, Scoreboard(corpus, scores, verifier, "plda", embeddings))
        return Audit(subject, AuditSettings(8, 12, 1, 2, 5, 3, 5, (), ()), data, lcnn, TRAINER)

    return make
