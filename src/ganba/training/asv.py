"""Training the x-vector network, then fitting LDA and both back ends on its x-vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from torch import Tensor, nn
from torch.nn import functional

from ganba.corpus.corpus import Corpus
from ganba.corpus.store import PackedStore
from ganba.errors import InputError
from ganba.features.batches import over_clips, to_waveform
from ganba.features.clips import Audio, Clips
from ganba.features.conditions import WARPS, varied
from ganba.features.frames import sample_count
from ganba.features.spectrogram import power_spectrogram
from ganba.models.asv.embedder import COMPACT_TDNN, CompactXVector, XVector
from ganba.models.asv.plda import Plda, fit_plda
from ganba.models.asv.verifier import Verifier, normalise_length
from ganba.settings import AsvSettings
from ganba.training.crops import crop
from ganba.training.loop import Draw, Objective, Trainer

WEIGHT_DECAY = 0.1
COSINE_SCALE = 20.0
# Of each batch, so that a large background does not drown the domain that the system is for.
CORPUS_SHARE = 0.08
LDA_SHRINKAGE = 0.02
# More adds nothing to covariances of this size, and would make memory grow with the corpus.
BACK_END_CLIPS = 60_000
# The warp of each varied copy that the back ends see, besides the speech as it is.
BACK_END_COPIES = (0, 1, 2)
SPEECH_RMS = 0.035
TELEPHONE_PENALTY = 600.0
PAIRS_PER_STEP = 256
MOST_ENROLMENT_CLIPS = 5


@dataclass(frozen=True)
class SpeakerData:
    """Bona fide train speech. Example `i` is row `rows[i]` of `stores[sources[i]]`."""

    stores: Sequence[PackedStore]
    sources: np.ndarray
    rows: np.ndarray
    speakers: np.ndarray
    telephone_share: float

    @classmethod
    def of(cls, corpora: Sequence[Corpus], telephone_share: float) -> "SpeakerData":
        """The corpus, then any background."""
        sources, rows, speakers = [], [], []
        for source, corpus in enumerate(corpora):
            rows.append(np.flatnonzero((corpus.splits == "train") & corpus.is_bonafide & (corpus.speakers != "")))
            sources.append(np.full(len(rows[-1]), source))
            speakers.append(np.stack([sources[-1], np.unique(corpus.speakers, return_inverse=True)[1][rows[-1]]], 1))
        names, indices = np.unique(np.concatenate(speakers), axis=0, return_inverse=True)
        if len(names) < 3:
            raise InputError(f"The ASV needs at least 3 training speakers and has {len(names)}. Add a background.")
        stores = [corpus.audio for corpus in corpora]
        return cls(stores, np.concatenate(sources), np.concatenate(rows), indices, telephone_share)

    @property
    def people(self) -> int:
        return int(self.speakers.max()) + 1

    def varied(self, waveform: Tensor, warps: np.ndarray, settings: AsvSettings, rng: np.random.Generator) -> Tensor:
        """Its spectrogram. Each of `warps` is a place in `WARPS`."""
        with torch.autocast(waveform.device.type, enabled=False):
            power = power_spectrogram(waveform)
            return varied(power, np.take(WARPS, warps), rng, settings.room_share, self.telephone_share)


def new_verifier(data: SpeakerData, settings: AsvSettings, trainer: Trainer) -> Verifier:
    # LDA finds at most one direction fewer than there are speakers.
    size, width = min(settings.lda_size, settings.width, data.people * len(WARPS) - 1), settings.width
    is_compact = settings.network == COMPACT_TDNN
    return trainer.new(
        lambda: Verifier(CompactXVector(width) if is_compact else XVector(width, speech_only=True), size)
    )


class CosineHead(nn.Module):
    """The cosine between an x-vector and each training speaker's direction."""

    def __init__(self, width: int, speakers: int) -> None:
        super().__init__()
        self.normalise = nn.BatchNorm1d(width, affine=False)
        self.directions = nn.Parameter(torch.randn(speakers, width) / width**0.5)

    def forward(self, x_vectors: Tensor) -> Tensor:
        unit = functional.normalize(self.normalise(x_vectors))
        return functional.linear(unit, functional.normalize(self.directions)).float()


def speaker_objective(verifier: Verifier, data: SpeakerData, settings: AsvSettings) -> Objective:
    """Classify the speaker of a crop, by a softmax with an additive margin."""
    count, device = data.people * len(WARPS), verifier.centre.device
    in_corpus = np.flatnonzero(data.sources == 0)

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        chosen = draw.rng.integers(len(data.rows), size=max(2, draw.share(settings.batch_size)))
        chosen = np.where(draw.rng.random(len(chosen)) < CORPUS_SHARE, draw.rng.choice(in_corpus, len(chosen)), chosen)
        clips, rng = (data.stores[data.sources[i]][data.rows[i]] for i in chosen), draw.rng
        crops = to_waveform(crop(clips, sample_count(settings.crop_frames), rng).to(device))
        warps = rng.integers(len(WARPS), size=len(chosen))
        # At the level that `Audio.speech` gives.
        crops = crops * (SPEECH_RMS / Audio(crops).rms().clamp(min=1e-6))[:, None]
        cosines = module(Clips.unpadded(data.varied(crops, warps, settings, rng)))
        labels = torch.tensor(data.speakers[chosen] + data.people * warps, device=device)
        return functional.cross_entropy(
            COSINE_SCALE * (cosines - settings.margin * functional.one_hot(labels, count)), labels
        )

    classifier = nn.Sequential(verifier.embedder, CosineHead(verifier.embedder.width, count))
    return Objective("speaker", classifier, loss, settings.learning_rate, weight_decay=WEIGHT_DECAY)


def continued_speaker_objective(
    verifier: Verifier, data: SpeakerData, settings: AsvSettings, steps: int, trainer: Trainer
) -> Objective:
    """For a trained network. Its head was not kept, and a random one would wreck it, so that is fitted first."""
    objective = speaker_objective(verifier, data, settings)
    head = objective.module.get_submodule("1")
    on_frozen_network = replace(objective, module=head, loss=lambda _, draw: objective.loss(objective.module, draw))
    Trainer("speaker head", trainer.device, trainer.seed).fit([on_frozen_network], steps)
    return replace(objective, learning_rate=settings.learning_rate / 10)


def fit_back_ends(
    verifier: Verifier, data: SpeakerData, settings: AsvSettings, trainer: Trainer, with_lda: bool = True
) -> None:
    """Without LDA the embeddings stay the embedder's own, and so do their cosines."""
    verifier.from_telephone = None
    x_vectors, speakers = _x_vectors(verifier.eval(), data, settings, trainer, BACK_END_COPIES if with_lda else ())
    if len(speakers) == speakers.max() + 1:
        raise InputError("Every training speaker has a single clip. The ASV needs speakers with several.")

    if with_lda:
        # A speaker with one clip says nothing about variation within a speaker.
        repeated = np.bincount(speakers)[speakers] > 1
        lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=LDA_SHRINKAGE)
        lda.fit(x_vectors[repeated].astype(np.float64), speakers[repeated])
        verifier.centre.copy_(torch.from_numpy(x_vectors.mean(0)))
        verifier.lda.copy_(torch.from_numpy(lda.scalings_[:, : verifier.size].copy()))
    embeddings = verifier.project(torch.from_numpy(x_vectors).to(trainer.device))

    plda = verifier.back_ends["plda"]
    assert isinstance(plda, Plda)
    plda.adopt(fit_plda(embeddings.cpu().numpy(), speakers))
    if settings.cohort:
        sums = embeddings.new_zeros(speakers.max() + 1, verifier.size)
        sums.index_add_(0, torch.tensor(speakers, device=trainer.device), embeddings)
        plda.cohort = normalise_length(sums[trainer.seeded().permutation(len(sums))[: settings.cohort]])
    objective = pair_objective(verifier.back_ends["bvector"], _speaker_pairs(embeddings, speakers))
    # These steps carry on the curve of the network's.
    later = replace(trainer.alone(), log=lambda step, values: trainer.log(settings.steps + step, values))
    later.fit([objective], settings.bvector_steps)


def _x_vectors(
    verifier: Verifier, data: SpeakerData, settings: AsvSettings, trainer: Trainer, copies: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """With each one's speaker."""
    rng = trainer.seeded()
    chosen = np.sort(rng.permutation(len(data.rows))[: BACK_END_CLIPS // (1 + len(copies))])

    def embed(audio: Audio) -> Tensor:
        vectors = [verifier.embedder(audio)]
        for warp in copies:
            speech, warps = audio.speech, np.full(len(audio.samples), warp)
            vectors += [
                verifier.embedder(speech.spectrogram.replaced(data.varied(speech.waveform, warps, settings, rng)))
            ]
        return torch.stack(vectors, dim=1)

    by_source = [(store, data.rows[chosen[data.sources[chosen] == i]]) for i, store in enumerate(data.stores)]
    parts = [over_clips(embed, store, rows, trainer.device, "x-vectors") for store, rows in by_source if len(rows)]
    # The background is moved onto the corpus's mean, so that the back ends do not take their channels for speakers.
    x_vectors = np.concatenate([part - part.mean((0, 1)) + parts[0].mean((0, 1)) for part in parts])
    speakers = data.speakers[chosen, None] + data.people * np.array([0, *copies])
    return x_vectors.reshape(speakers.size, -1), np.unique(speakers.ravel(), return_inverse=True)[1]


def fit_telephone_map(verifier: Verifier, calls: np.ndarray, wide: np.ndarray) -> None:
    """From the embeddings of the same clips in each band. Where they say little, it is drawn towards no change."""
    ridge = Ridge(TELEPHONE_PENALTY).fit(calls.astype(np.float64), wide - calls)
    affine = np.vstack([np.eye(verifier.size) + ridge.coef_.T, ridge.intercept_])
    verifier.from_telephone = torch.from_numpy(affine).to(verifier.lda)


Pairs = Callable[[np.random.Generator], tuple[Tensor, Tensor, Tensor]]


def pair_objective(bvector: nn.Module, pairs: Pairs) -> Objective:
    """`pairs` draws voiceprints, test embeddings and whether each pair counts as the same speaker."""

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        voiceprints, tests, same = pairs(draw.rng)
        return functional.binary_cross_entropy_with_logits(module(normalise_length(voiceprints), tests), same.to(tests))

    return Objective("bvector", bvector, loss, 2e-3, weight_decay=WEIGHT_DECAY)


def _speaker_pairs(embeddings: Tensor, speakers: np.ndarray) -> Pairs:
    by_speaker, counts = np.argsort(speakers, kind="stable"), np.bincount(speakers)
    firsts = counts.cumsum() - counts

    def pairs(rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        tested = rng.integers(len(counts), size=PAIRS_PER_STEP)
        claimed = np.where(rng.random(PAIRS_PER_STEP) < 0.5, tested, rng.permutation(tested))[:, None]
        test = rng.integers(counts[tested])
        # Counting on from the test clip keeps it out of its own voiceprint.
        shape = (PAIRS_PER_STEP, rng.integers(1, MOST_ENROLMENT_CLIPS + 1))
        enrolled = (test[:, None] + 1 + rng.integers(np.maximum(counts[claimed] - 1, 1), size=shape)) % counts[claimed]
        voiceprints = embeddings[by_speaker[firsts[claimed] + enrolled]].mean(1)
        tests = embeddings[by_speaker[firsts[tested] + test]]
        # Flipping a direction in both keeps a pair's answer, and stops the network from learning the speakers by heart.
        signs = torch.tensor(rng.choice([-1.0, 1.0], tests.shape)).to(tests)
        return voiceprints * signs, tests * signs, torch.from_numpy(tested == claimed[:, 0])

    return pairs


def train_asv(data: SpeakerData, settings: AsvSettings, trainer: Trainer) -> Verifier:
    """With several processes, only the first one's verifier gets its back ends."""
    verifier = new_verifier(data, settings, trainer)
    trainer.fit([speaker_objective(verifier, data, settings)], settings.steps)
    if trainer.processes.is_first:
        fit_back_ends(verifier, data, settings, trainer)
    return verifier
