"""CQCC against librosa and spafe, and an EM pass against scikit-learn, on one thread."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from spafe.features.cqcc import cqcc as spafe_cqcc
from threadpoolctl import threadpool_limits

from benchmarks.timing import Inputs, Row, best_seconds
from ganba import SAMPLE_RATE
from ganba.audio.decode import decode
from ganba.audio.files import find_audio
from ganba.classical.mixture import Mixture, em_pass
from ganba.features.constant_q import BANDS, BANDS_PER_OCTAVE, GAMMA_HZ, LOWEST_HZ
from ganba.features.cqcc import cqcc

CLIPS = 24
COMPONENTS = 512
EM_PASSES = 3


def rows(inputs: Inputs) -> Iterator[Row]:
    random = np.random.default_rng(0)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield from compare_cqcc(load_clips(inputs.audio, random))
        for frames in (10_000, 100_000):
            yield from compare_em(frames, random)


def load_clips(folder: Path, random: np.random.Generator) -> list[np.ndarray]:
    """Clips of arbitrary lengths, which are rarely quick FFT sizes."""
    paths = find_audio([folder])
    clips = [decode(paths[index]) for index in random.permutation(len(paths))[:CLIPS]]
    return [clip[: len(clip) - random.integers(160)] for clip in clips]


def compare_cqcc(clips: list[np.ndarray]) -> Iterator[Row]:
    spafe = partial(spafe_cqcc, fs=SAMPLE_RATE, num_ceps=20)
    extractors = {
        "ganba": cqcc,
        "ganba, pad=False": partial(cqcc, pad=False),
        # A hop of 128 is the power of two nearest to CQCC's 136.5; any other makes librosa slower.
        "librosa.vqt alone": partial(
            librosa.vqt,
            sr=SAMPLE_RATE,
            hop_length=128,
            fmin=LOWEST_HZ,
            n_bins=BANDS,
            bins_per_octave=BANDS_PER_OCTAVE,
            gamma=GAMMA_HZ,
        ),
        "spafe, 96 bins an octave": partial(
            spafe, number_of_octaves=9, number_of_bins_per_octave=BANDS_PER_OCTAVE, f0=LOWEST_HZ
        ),
        "spafe, its default 24": spafe,
    }
    jobs = {name: lambda extract=extract: [extract(clip) for clip in clips] for name, extract in extractors.items()}
    taken = best_seconds(jobs)
    ours, unpadded = taken.pop("ganba"), taken.pop("ganba, pad=False")
    for name, theirs in taken.items():
        yield Row("CQCC", "Python", f"{len(clips)} clips", ours, name, theirs, f"{theirs / unpadded:.1f}× unpadded")


def compare_em(count: int, random: np.random.Generator) -> Iterator[Row]:
    centres = random.standard_normal((COMPONENTS, 60))
    frames = 0.6 * centres[random.integers(COMPONENTS, size=count)] + 0.8 * random.standard_normal((count, 60))
    weights, means, variances = np.full(COMPONENTS, 1 / COMPONENTS), frames[:COMPONENTS], np.ones((COMPONENTS, 60))
    chunks = [torch.from_numpy(frames).float()]
    likelihoods = {}

    def ours() -> None:
        mixture = Mixture(*map(torch.from_numpy, (weights, means, variances)))
        for _ in range(EM_PASSES):
            mixture, likelihoods["ganba"] = em_pass(mixture, chunks, variance_floor=1e-6)

    def peer(name: str, data: np.ndarray) -> None:
        model = GaussianMixture(COMPONENTS, covariance_type="diag")
        # `fit` adds an initialisation and a closing E step, which are no part of a pass; so its steps are called.
        model.weights_, model.means_ = weights.astype(data.dtype), means.astype(data.dtype)
        model.precisions_cholesky_ = (variances**-0.5).astype(data.dtype)
        for _ in range(EM_PASSES):
            likelihoods[name], log_responsibilities = model._e_step(data)
            model._m_step(data, log_responsibilities)

    data = {"scikit-learn": frames, "scikit-learn, float32": frames.astype(np.float32)}
    taken = best_seconds({"ganba": ours} | {name: partial(peer, name, values) for name, values in data.items()}, 2)
    for name in data:
        note = f"Log-likelihood {likelihoods['ganba']:.4f}, against {likelihoods[name]:.4f}"
        yield Row(f"{EM_PASSES} EM passes", "Python", f"{count:,} frames", taken["ganba"], name, taken[name], note)
