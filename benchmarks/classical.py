"""CQCC against librosa and spafe, and an EM pass against scikit-learn, on one thread.

python benchmarks/classical.py [AUDIO_FOLDER]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from spafe.features.cqcc import cqcc as spafe_cqcc
from threadpoolctl import threadpool_limits

from ganba import SAMPLE_RATE
from ganba.audio.decode import decode
from ganba.audio.files import find_audio
from ganba.classical.mixture import Mixture, em_pass
from ganba.features.constant_q import BANDS, BANDS_PER_OCTAVE, GAMMA_HZ, LOWEST_HZ
from ganba.features.cqcc import cqcc

CLIPS = 24
EM_FRAMES = 100_000
COMPONENTS = 512
EM_PASSES = 3


def best_cpu_seconds(jobs: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The jobs take turns, so that a busy spell of the machine hits them alike."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - start)
    return best


def report(seconds: dict[str, float], units: int) -> None:
    for name, taken in seconds.items():
        print(f"  {name:28}{1000 * taken / units:9.2f} ms {taken / seconds['ganba']:7.1f} times ganba's")


def load_clips(folder: Path | None, random: np.random.Generator) -> list[np.ndarray]:
    """Clips of arbitrary lengths, which are rarely quick FFT sizes."""
    if folder is None:
        lengths = random.integers(1.5 * SAMPLE_RATE, 6.5 * SAMPLE_RATE, CLIPS)
        return [0.05 * random.standard_normal(length, dtype=np.float32) for length in lengths]
    paths = find_audio([folder])
    clips = [decode(paths[index]) for index in random.permutation(len(paths))[:CLIPS]]
    return [clip[: len(clip) - random.integers(160)] for clip in clips]


def compare_cqcc(clips: list[np.ndarray], rounds: int) -> None:
    spafe = partial(spafe_cqcc, fs=SAMPLE_RATE, num_ceps=20)
    extractors = {
        "ganba": lambda clip: cqcc(torch.from_numpy(clip)),
        "ganba, pad=False": lambda clip: cqcc(torch.from_numpy(clip), pad=False),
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
    durations = np.array([len(clip) for clip in clips]) / SAMPLE_RATE
    print(f"CQCC, per clip: {len(clips)} of {durations.min():.1f}-{durations.max():.1f} s, mean {durations.mean():.1f}")
    jobs = {name: lambda extract=extract: [extract(clip) for clip in clips] for name, extract in extractors.items()}
    report(best_cpu_seconds(jobs, rounds), len(clips))


def compare_em(random: np.random.Generator, rounds: int) -> None:
    centres = random.standard_normal((COMPONENTS, 60))
    frames = 0.6 * centres[random.integers(COMPONENTS, size=EM_FRAMES)] + 0.8 * random.standard_normal((EM_FRAMES, 60))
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

    print(f"EM, per pass: {EM_FRAMES:,} frames of 60 coefficients, {COMPONENTS} Gaussians")
    data = {"scikit-learn": frames, "scikit-learn, float32": frames.astype(np.float32)}
    jobs = {"ganba": ours} | {name: partial(peer, name, values) for name, values in data.items()}
    report(best_cpu_seconds(jobs, rounds), EM_PASSES)
    for name, likelihood in likelihoods.items():
        print(f"  {name:28}{likelihood:12.5f} mean log-likelihood at pass {EM_PASSES}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", nargs="?", type=Path, help="recordings to time; noise by default")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        compare_cqcc(load_clips(arguments.audio, random), arguments.rounds)
        compare_em(random, arguments.rounds)


if __name__ == "__main__":
    main()
