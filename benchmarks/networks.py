"""Training steps and attacks, each beside its plain baseline: at the paper's size, and on short crops."""

import copy
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.plain import Logits, PlainLcnn, in_default_layout, plain_pgd
from benchmarks.timing import Inputs, Row, Work, seconds
from ganba.allocator import reuse_freed_memory
from ganba.attacks.attack import run_attack
from ganba.attacks.budgets import GainBudget
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import pgd
from ganba.attacks.victim import Victim
from ganba.corpus.store import PackedStore, write_store
from ganba.device import mixed_precision, pick_device
from ganba.evaluation.trials import compare
from ganba.features.clips import Audio, Clips
from ganba.features.frames import sample_count
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.loading import build_detector
from ganba.report import names
from ganba.settings import GanbaSettings
from ganba.training.crops import TrainCrops
from ganba.training.generators import white_box_loss
from ganba.training.loop import Objective, Trainer
from ganba.training.pad import classification_loss, pad_objective

WIDTHS = (16, 16, 24, 24, 32, 32, 16, 16, 16)
DEVICE = pick_device()
# Batch sizes and frames.
SIZES, STEPS = (((64, 600), (64, 64)), 50) if DEVICE.type == "cuda" else (((8, 600), (16, 64)), 3)
TRIALS = 100_000


@dataclass(frozen=True)
class Case:
    title: str
    size: str
    baseline_name: str
    baseline: Work
    ours: Work
    rounds: int = 3


def rows(inputs: Inputs) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        makers = [
            *(partial(pad_step, name) for name in ("lcnn", "resnet34", "senet50")),
            tdnn_step,
            pgd_100,
            ganba_step,
        ]
        cases = [make(*size) for make in makers for size in SIZES]
        # The baselines go first, because the product's allocator setting cannot be undone.
        baselines = [finished_seconds(case.baseline, case.rounds) for case in cases]
        reuse_freed_memory()
        store = noise_store(Path(folder))
        cases += [real_training(store, *size) for size in SIZES]
        baselines += [finished_seconds(case.baseline, case.rounds) for case in cases[len(baselines) :]]
        for case, theirs in zip(cases, baselines, strict=True):
            yield Row(
                case.title, "Python", case.size, finished_seconds(case.ours, case.rounds), case.baseline_name, theirs
            )
    yield plda_trials()


def finished_seconds(work: Work, rounds: int) -> float:
    return seconds(lambda: (work(), DEVICE.type == "cuda" and torch.cuda.synchronize()), rounds)


def plain_steps(parts: Sequence[tuple[nn.Module, Callable[[nn.Module], Tensor]]]) -> Work:
    optimisers = [torch.optim.AdamW(module.to(DEVICE).requires_grad_(False).parameters()) for module, _ in parts]

    def work() -> None:
        # PyTorch's default, which the product turns off for its float32 scores.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=True) if DEVICE.type == "cuda" else nullcontext():
            for _ in range(STEPS):
                for (module, loss), optimiser in zip(parts, optimisers, strict=True):
                    loss(module.train().requires_grad_()).backward()
                    optimiser.step()
                    optimiser.zero_grad()
                    module.eval().requires_grad_(False)

    return work


def our_steps(parts: Sequence[tuple[nn.Module, Callable[[nn.Module], Tensor]]]) -> Work:
    objectives = [Objective(str(i), m, lambda m, _, loss=loss: loss(m), 1e-4) for i, (m, loss) in enumerate(parts)]
    return lambda: Trainer("benchmark", DEVICE, 0).fit(objectives, STEPS)


def spectrograms(count: int, frames: int) -> Tensor:
    return torch.randn(count, frames, 256, device=DEVICE) * 3 - 7


def noise(count: int, frames: int) -> Audio:
    return Audio(torch.randn(count, sample_count(frames), device=DEVICE) / 30)


def steps_of(batch: int, frames: int) -> str:
    return f"{STEPS} steps of {batch} × {frames} frames"


def classify(inputs: Any) -> Callable[[nn.Module], Tensor]:
    def loss(module: nn.Module) -> Tensor:
        outputs = module(inputs() if callable(inputs) else inputs)
        labels = torch.arange(len(outputs), device=DEVICE) % 2
        return functional.cross_entropy(outputs, labels) if outputs.ndim == 2 else classification_loss(outputs, labels)

    return loss


def new_pad(frames: int, architecture: str = "lcnn") -> Detector:
    return build_detector(PadSpec(architecture, frames, WIDTHS)).to(DEVICE)


def pad_step(architecture: str, batch: int, frames: int) -> Case:
    pad, loss = new_pad(frames, architecture), classify(spectrograms(batch, frames))
    plain = PlainLcnn.like(pad) if architecture == "lcnn" else in_default_layout(pad)
    title = f"{names.system(architecture)} training"
    return Case(title, steps_of(batch, frames), "plain", plain_steps([(plain, loss)]), our_steps([(pad, loss)]))


def tdnn_step(batch: int, frames: int) -> Case:
    tdnn, loss = (
        Verifier(XVector(512), 200).embedder.tdnn,
        classify(Clips.unpadded(torch.randn(batch, frames, 24, device=DEVICE) + 80)),
    )
    plain = plain_steps([(in_default_layout(tdnn), loss)])
    return Case("TDNN training", steps_of(batch, frames), "plain", plain, our_steps([(tdnn, loss)]))


def pgd_100(batch: int, frames: int) -> Case:
    count, rounds = (batch, 2) if DEVICE.type == "cuda" else (batch // 4, 1)
    pad, spoofs = new_pad(frames).eval().requires_grad_(False), noise(count, frames)
    model, features = Logits(PlainLcnn.like(pad)).to(DEVICE).eval().requires_grad_(False), spoofs.spectrogram.features
    labels = torch.ones(count, dtype=torch.long, device=DEVICE)
    ours = partial(run_attack, pgd(GainBudget(1.0), 100), Victim(pad), spoofs)
    if DEVICE.type == "cuda":
        return Case(
            "PGD-100", f"{count} × {frames} frames", "plain", partial(plain_pgd, model, features, labels), ours, rounds
        )
    # A GPU host need not have it.
    import foolbox

    attack = foolbox.attacks.LinfPGD(abs_stepsize=0.025, steps=100)
    theirs = partial(attack.run, foolbox.PyTorchModel(model, (-99, 99), DEVICE), features, labels, epsilon=1.0)
    return Case("PGD-100", f"{count} × {frames} frames", "foolbox on the plain LCNN", theirs, ours, rounds)


def ganba_step(batch: int, frames: int) -> Case:
    spoofs, others = noise(batch // 2, frames), spectrograms(batch // 2, frames)
    settings = GanbaSettings(10, 1e-3, 3e-4, frames, 1, 1)

    def halves(generator: nn.Module, pad: Any, verifier: Any) -> list[tuple[nn.Module, Callable[[nn.Module], Tensor]]]:
        pad.margin = lambda audio: pad(audio.spectrogram.features)
        loss = partial(white_box_loss, settings, Victim(pad.to(DEVICE).eval(), verifier.to(DEVICE)))
        return [
            (generator, lambda module: loss(spoofs, module(spoofs)).mean()),
            (pad, classify(lambda: torch.cat([others, generator(spoofs).spectrogram.features]))),
        ]

    generator, pad, verifier = Generator(), new_pad(frames), Verifier(XVector(512), 200).eval().requires_grad_(False)
    plain = plain_steps(halves(in_default_layout(generator), PlainLcnn.like(pad), in_default_layout(verifier)))
    ours = our_steps(halves(generator, pad, verifier))
    return Case("GANBA, both halves", steps_of(batch, frames), "plain", plain, ours, 2)


def noise_store(folder: Path) -> PackedStore:
    rng = np.random.default_rng(0)
    write_store(folder, (rng.integers(-3000, 3000, n, dtype=np.int16) for n in rng.integers(16_000, 128_000, 256)))
    return PackedStore(folder)


def real_training(store: PackedStore, batch: int, frames: int) -> Case:
    pad, clips = new_pad(frames), np.arange(len(store))
    corpus: Any = SimpleNamespace(audio=store)
    objective = pad_objective(pad, TrainCrops(corpus, clips, clips, DEVICE), batch, 1e-4)
    inputs = spectrograms(batch, frames)

    def bare_loss(module: nn.Module) -> Tensor:
        with mixed_precision(DEVICE):
            return classify(inputs)(module)

    bare = plain_steps([(copy.deepcopy(pad), bare_loss)])
    ours = partial(Trainer("benchmark", DEVICE, 0).fit, [objective], STEPS)
    return Case("LCNN training with loading", steps_of(batch, frames), "the bare step", bare, ours, 8)


def plda_trials() -> Row:
    rng, verifier = np.random.default_rng(0), Verifier(XVector(512), 200).to(DEVICE)
    embeddings, (models, tests) = (
        rng.normal(size=(70_000, 200)).astype(np.float32),
        rng.integers(70_000, size=(2, TRIALS)),
    )
    taken = seconds(lambda: compare(verifier, "plda", embeddings, models, embeddings, tests))
    return Row("PLDA scoring", "Python", f"{TRIALS:,} trials", taken)
