"""`ganba-robust`: GANBA's alternation, with adversaries that are made afresh against the PAD at every step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.asv.verifier import Verifier
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import GradientAttack
from ganba.corpus.store import PackedStore
from ganba.evaluation.pad_scores import dev_eer
from ganba.features.augment import add_noise
from ganba.features.clips import Audio
from ganba.features.spectrogram import BINS, log_spectrogram
from ganba.pad.detector import BONAFIDE, SPOOF, Pad, PadSpec
from ganba.recipes.margin import MARGIN_LEARNING_RATE, margin_loss
from ganba.recipes.pad import WEIGHT_DECAY
from ganba.recipes.white_box import generator_objective, new_generator
from ganba.settings import GanbaSettings, RobustSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer, frozen

WARM_UP_SHARE = 0.25
NOISE_DECIBELS = (20.0, 45.0)
# Training against large budgets alone teaches a PAD to spot the perturbation, and leaves it open to small ones.
SMALLEST_EPSILON, SMALLEST_BUDGET_SHARE = 0.1, 0.5
AIMED_SCORE, SCORE_SPREAD = 3.0, 1.0


def train_robust(
    spec: PadSpec,
    verifier: Verifier,
    data: TrainCrops,
    coded: Sequence[PackedStore],
    settings: RobustSettings,
    ganba: GanbaSettings,
    trainer: Trainer,
) -> Pad:
    """Train a new PAD. `coded` holds the train clips after lossy codecs."""
    trainer.seeded()
    pad = Pad(spec).to(trainer.device)
    generator = new_generator(trainer)
    loss = _pad_loss(pad, generator, data, coded, settings)
    objectives = [Objective("pad", pad, loss, settings.learning_rate, weight_decay=WEIGHT_DECAY)]
    if settings.generator_share:
        clip_loss = margin_loss(pad, verifier, AIMED_SCORE, SCORE_SPREAD)
        objective = generator_objective(generator, clip_loss, data, replace(ganba, learning_rate=MARGIN_LEARNING_RATE))
        objectives.insert(0, _reborn(objective, settings.generator_life, trainer))
    trainer.fit(objectives, settings.steps, lambda: dev_eer(pad, data.corpus, trainer.device))
    return pad


def _reborn(objective: Objective, life: int, trainer: Trainer) -> Objective:
    """An old generator is stuck on tricks that the PAD has learnt, so a new one takes its place."""

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        if draw.step and draw.step % life == 0:
            successor = new_generator(replace(trainer, name=f"{trainer.name} {draw.step}"))
            objective.module.load_state_dict(successor.state_dict())
        return objective.loss(module, draw)

    return replace(objective, loss=loss)


def _pad_loss(
    pad: Pad, generator: Generator, data: TrainCrops, coded: Sequence[PackedStore], settings: RobustSettings
) -> Callable[[nn.Module, Draw], Tensor]:
    def loss(module: nn.Module, draw: Draw) -> Tensor:
        rng, half = draw.rng, max(2, draw.share(settings.batch_size) // 2)
        rows = np.concatenate([rng.choice(data.spoofs, half), rng.choice(data.bonafide, half)])
        waveforms = data.waveforms(rows, pad.spec.window_frames, rng, coded)
        noisy = np.flatnonzero(rng.random(len(rows)) < settings.noisy_share)
        if len(noisy):
            waveforms[noisy] = add_noise(waveforms[noisy], rng, NOISE_DECIBELS)
        windows = log_spectrogram(waveforms)

        # Only spoofs are attacked. Each adversary takes a run of them, and the rest stay as they are.
        shares = np.cumsum([settings.waveform_share, settings.spectrogram_share, settings.generator_share])
        first, second, third = (shares * half + rng.random()).astype(int).clip(max=half).tolist()
        strength = min(1.0, (draw.step + 1) / (WARM_UP_SHARE * settings.steps))
        budgets = rng.uniform(SMALLEST_BUDGET_SHARE, 1, second) * settings.waveform_budget * strength
        epsilons = settings.epsilon * (SMALLEST_EPSILON / settings.epsilon) ** rng.random(second) * strength
        budgets[first:], epsilons[:first] = 0, 0
        with torch.no_grad(), frozen(pad):
            if second:
                windows[:second] = _attacked(pad, waveforms[:second], budgets, epsilons, settings.attack_steps)
            if third > second:
                windows[second:third] = generator(windows[second:third])
        labels = torch.tensor([SPOOF] * half + [BONAFIDE] * half, device=data.device)
        return functional.cross_entropy(module(windows), labels)

    return loss


def _attacked(pad: Pad, waveforms: Tensor, budgets: np.ndarray, epsilons: np.ndarray, steps: int) -> Tensor:
    """Spectrograms after PGD within each crop's own two budgets. One loop serves both, as the passes are the cost."""
    batch, samples = waveforms.shape
    on_waveform = (waveforms.new_tensor(budgets) * Audio.unpadded(waveforms).rms())[:, None]
    on_spectrogram = waveforms.new_tensor(epsilons)[:, None, None]

    def perturbed(unit: Tensor) -> Tensor:
        spectrogram = log_spectrogram(waveforms + unit[:, :samples] * on_waveform)
        return spectrogram + unit[:, samples:].reshape(batch, -1, BINS) * on_spectrogram

    attack = GradientAttack(1.0, steps, min(1.0, 1.5 / steps), random_start=False)
    start = waveforms.new_zeros(batch, samples + pad.spec.window_frames * BINS)
    return perturbed(attack(lambda unit: pad.margin(perturbed(unit)), start))
