"""Training steps, attacks and front ends at the paper's size, each beside its plain baseline.

    python -m benchmarks.networks [--only lcnn pgd]

It uses the GPU if there is one. Prints a Markdown table.
"""

import argparse
import copy
import platform
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torchaudio
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.plain import PlainLcnn, in_default_layout
from ganba.asv.verifier import Verifier
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import pgd
from ganba.corpus.store import PackedStore, write_store
from ganba.device import has_bfloat16, mixed_precision, pick_device, reuse_freed_memory
from ganba.evaluation.attacking import by_gradient
from ganba.evaluation.trials import compare
from ganba.features.clips import Clips, clip_batches
from ganba.pad.detector import Pad, PadSpec
from ganba.recipes.pad import pad_objective
from ganba.recipes.white_box import white_box_loss
from ganba.settings import GanbaSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Objective, Trainer

FRAMES, WIDTHS = 600, (16, 16, 24, 24, 32, 32, 16, 16, 16)
DEVICE = pick_device()
BATCH, STEPS = (64, 50) if DEVICE.type == "cuda" else (8, 3)
Work = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """Each piece of work handles `items`."""

    title: str
    baseline_name: str
    baseline: Work | None
    ours: Work
    items: int
    repeats: int = 3


def best_seconds(work: Work, repeats: int) -> float:
    """The first repeat warms up, unless it is the only one."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        if DEVICE.type == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def plain_steps(parts: Sequence[tuple[nn.Module, Callable[[nn.Module], Tensor]]]) -> Work:
    optimisers = [torch.optim.AdamW(module.to(DEVICE).parameters()) for module, _ in parts]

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


def spectrograms(count: int = BATCH) -> Tensor:
    return torch.randn(count, FRAMES, 256, device=DEVICE) * 3 - 7


def classify(inputs: Any) -> Callable[[nn.Module], Tensor]:
    def loss(module: nn.Module) -> Tensor:
        logits = module(inputs() if callable(inputs) else inputs)
        return functional.cross_entropy(logits, torch.arange(len(logits), device=DEVICE) % 2)

    return loss


def new_pad(architecture: str = "lcnn") -> Pad:
    return Pad(PadSpec(architecture, FRAMES, WIDTHS)).to(DEVICE)


def pad_step(architecture: str) -> Case:
    pad, loss = new_pad(architecture), classify(spectrograms())
    plain = PlainLcnn.like(pad) if architecture == "lcnn" else in_default_layout(pad)
    return Case(
        f"{architecture} training", "plain", plain_steps([(plain, loss)]), our_steps([(pad, loss)]), BATCH * STEPS
    )


def tdnn_step() -> Case:
    tdnn, loss = Verifier(512, 200).tdnn, classify(Clips.unpadded(torch.randn(BATCH, FRAMES, 24, device=DEVICE) + 80))
    return Case(
        "TDNN training",
        "plain",
        plain_steps([(in_default_layout(tdnn), loss)]),
        our_steps([(tdnn, loss)]),
        BATCH * STEPS,
    )


def pgd_100() -> Case:
    import foolbox

    pad, spoofs = new_pad().eval().requires_grad_(False), spectrograms(BATCH if DEVICE.type == "cuda" else 2)
    model = foolbox.PyTorchModel(PlainLcnn.like(pad).eval().requires_grad_(False), (-99, 99), DEVICE)
    labels, theirs = (
        torch.ones(len(spoofs), dtype=torch.long, device=DEVICE),
        foolbox.attacks.LinfPGD(abs_stepsize=0.025, steps=100),
    )
    ours = by_gradient(pgd(1.0, 100), pad)
    repeats = 2 if DEVICE.type == "cuda" else 1
    return Case(
        "PGD-100",
        "foolbox",
        lambda: theirs.run(model, spoofs, labels, epsilon=1.0),
        lambda: ours(Clips.unpadded(spoofs)),
        len(spoofs),
        repeats,
    )


def ganba_step() -> Case:
    spoofs, others, settings = (
        spectrograms(BATCH // 2),
        spectrograms(BATCH // 2),
        GanbaSettings(10, 1e-3, 3e-4, FRAMES, 1, 1),
    )

    def halves(generator: nn.Module, pad: Any, verifier: Any) -> list[tuple[nn.Module, Callable[[nn.Module], Tensor]]]:
        loss = white_box_loss(pad.to(DEVICE).eval().requires_grad_(False), verifier.to(DEVICE), settings)
        return [
            (generator, lambda module: loss(spoofs, module(spoofs)).mean()),
            (pad, classify(lambda: torch.cat([others, generator(spoofs)]))),
        ]

    generator, pad, verifier = Generator(), new_pad(), Verifier(512, 200).eval().requires_grad_(False)
    plain = halves(in_default_layout(generator), PlainLcnn.like(pad), in_default_layout(verifier))
    return Case(
        "GANBA step", "plain", plain_steps(plain), our_steps(halves(generator, pad, verifier)), len(spoofs) * STEPS, 2
    )


def noise_store(folder: Path) -> PackedStore:
    rng = np.random.default_rng(0)
    write_store(
        folder, (rng.integers(-3000, 3000, n, dtype=np.int16) for n in rng.integers(16_000, 128_000, 32 * BATCH))
    )
    return PackedStore(folder)


def real_training(store: PackedStore) -> Case:
    pad, rows = new_pad(), np.arange(len(store))
    corpus: Any = SimpleNamespace(audio=store)
    objective = pad_objective(pad, TrainCrops(corpus, rows, rows, DEVICE), BATCH, 1e-4)
    bare, inputs = copy.deepcopy(pad), spectrograms()

    def bare_loss(module: nn.Module) -> Tensor:
        with mixed_precision(DEVICE):
            return classify(inputs)(module)

    steps = plain_steps([(bare, bare_loss)])
    return Case(
        "lcnn training with loading",
        "the bare step",
        lambda: (reuse_freed_memory(), steps()),
        lambda: Trainer("benchmark", DEVICE, 0).fit([objective], STEPS),
        BATCH * STEPS,
    )


def front_ends(store: PackedStore) -> Case:
    mfcc, framing = Verifier(8, 2).mfcc.to(DEVICE), {"n_fft": 512, "win_length": 400, "hop_length": 160}
    theirs = torchaudio.transforms.MFCC(16_000, 24, log_mels=True, melkwargs=framing | {"n_mels": 30}).to(DEVICE)
    return Case(
        "Spectrogram and MFCC",
        "torchaudio",
        lambda: [theirs(torch.tensor(clip, device=DEVICE) / 32768).cpu() for clip in store],
        lambda: [mfcc(clips.features).cpu() for _, clips in clip_batches(store, np.arange(len(store)), DEVICE, "")],
        len(store),
    )


def plda_trials() -> Case:
    rng, verifier = np.random.default_rng(0), Verifier(512, 200).to(DEVICE)
    embeddings, (models, rows) = (
        rng.normal(size=(70_000, 200)).astype(np.float32),
        rng.integers(70_000, size=(2, 100_000)),
    )
    return Case(
        "PLDA trials", "none", None, lambda: compare(verifier, "plda", embeddings, models, embeddings, rows), 100_000
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = noise_store(Path(folder))
        makers: dict[str, Callable[[], Case]] = {
            **{name: lambda name=name: pad_step(name) for name in ("lcnn", "resnet34", "senet50")},
            "tdnn": tdnn_step,
            "pgd": pgd_100,
            "ganba": ganba_step,
            "features": lambda: front_ends(store),
            "plda": plda_trials,
            "loading": lambda: real_training(store),
        }
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("--only", nargs="+", choices=list(makers), default=list(makers))
        chosen = parser.parse_args().only
        cases = [make() for name, make in makers.items() if name in chosen]
        # The baselines go first, because the product's allocator setting cannot be undone.
        baselines = [best_seconds(case.baseline, case.repeats) if case.baseline else None for case in cases]
        reuse_freed_memory()
        name = (
            torch.cuda.get_device_name()
            if DEVICE.type == "cuda"
            else f"{platform.machine()}, {torch.get_num_threads()} threads"
        )
        print(f"{name}, bfloat16 {'on' if has_bfloat16(DEVICE) else 'off'}, torch {torch.__version__}, batch {BATCH}\n")
        print("| Work | Baseline | Baseline, a second | ganba, a second | Ratio |\n|---|---|---|---|---|")
        for case, baseline in zip(cases, baselines, strict=True):
            ours = best_seconds(case.ours, case.repeats)
            theirs, ratio = (f"{case.items / baseline:,.1f}", f"{baseline / ours:.2f}×") if baseline else ("", "")
            print(
                f"| {case.title} | {case.baseline_name} | {theirs} | {case.items / ours:,.1f} | {ratio} |", flush=True
            )


if __name__ == "__main__":
    main()
