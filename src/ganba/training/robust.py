"""`ganba-robust`: GANBA's alternation, with adversaries that are made afresh against the PAD at every step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.attacks.blur import blurred
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import GradientAttack
from ganba.corpus.store import PackedStore
from ganba.evaluation.pad_scores import dev_eer
from ganba.features.augment import add_noise, to_eight_bits
from ganba.features.clips import Audio
from ganba.features.spectrogram import log_spectrogram
from ganba.models.pad.detector import BONAFIDE, SPOOF, Pad, PadSpec
from ganba.settings import RobustSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer, frozen
from ganba.training.pad import WEIGHT_DECAY
from ganba.training.white_box import on_spoofs

# Of the steps. A PAD that meets strong adversaries before it knows a spoof settles for a constant answer.
WARM_UP_SHARE, GENERATOR_START_SHARE = 0.2, 0.12
NOISE_DECIBELS = (20.0, 45.0)
# Training against large budgets alone teaches a PAD to spot the perturbation, and leaves it open to small ones.
SMALLEST_EPSILON_SHARE, SMALLEST_BUDGET_SHARE = 0.1, 0.5
GENERATOR_SCALES = (0.3, 1.2)
# Half the cost of the paper's generator, and quick to learn, so that the PAD meets many.
GENERATOR_CHANNELS, GENERATOR_LEARNING_RATE, GENERATOR_BATCH_SHARE = (16, 32, 32, 3), 2e-3, 1 / 16
AIMED_SCORE, LARGEST_CHANGE = 3.0, 3.0
# Attacked spoofs crowd bona fide speech towards the boundary. A steady pull keeps it near the top instead.
PULL, PULLED_UP_TO = 0.05, 6.0


def train_robust(
    spec: PadSpec, data: TrainCrops, coded: Sequence[PackedStore], settings: RobustSettings, trainer: Trainer
) -> Pad:
    """Train a new PAD. `coded` holds the train clips after lossy codecs."""
    trainer.seeded()
    pad, generator = Pad(spec).to(trainer.device), Generator(GENERATOR_CHANNELS).to(trainer.device)
    game = _Game(pad, generator, data, coded, settings, trainer)
    objectives = [Objective("pad", pad, game.pad_loss, settings.learning_rate, weight_decay=WEIGHT_DECAY)]
    if settings.generator_share:
        objectives.append(Objective("generator", generator, game.generator_loss, GENERATOR_LEARNING_RATE, anneal=False))
    trainer.fit(objectives, settings.steps, lambda: dev_eer(pad, data.corpus, trainer.device))
    return pad


@dataclass(frozen=True)
class _Game:
    pad: Pad
    generator: Generator
    data: TrainCrops
    coded: Sequence[PackedStore]
    settings: RobustSettings
    trainer: Trainer

    def generator_loss(self, module: nn.Module, draw: Draw) -> Tensor:
        if draw.step % self.settings.generator_life == 0:
            # An old generator is stuck on tricks that the PAD has learnt. Its successor keeps only the optimiser.
            replace(self.trainer, name="successor").seeded(draw.step)
            self.generator.load_state_dict(Generator(GENERATOR_CHANNELS).state_dict())
        batch_size = max(1, round(self.settings.batch_size * GENERATOR_BATCH_SHARE))
        return on_spoofs(self._shortfall, self.data, batch_size, self.pad.spec.window_frames)(module, draw)

    def _shortfall(self, spoofs: Tensor, attacked: Tensor) -> Tensor:
        excess = (attacked - spoofs).square().mean((1, 2)).sqrt() - LARGEST_CHANGE
        return functional.softplus(AIMED_SCORE - self.pad.margin(attacked)) + excess.relu()

    def pad_loss(self, module: nn.Module, draw: Draw) -> Tensor:
        rng, half = draw.rng, max(2, draw.share(self.settings.batch_size) // 2)
        rows = np.concatenate([rng.choice(self.data.spoofs, half), rng.choice(self.data.bonafide, half)])
        waveforms = self._as_recorded(rows, rng)
        windows = log_spectrogram(waveforms)
        with torch.no_grad(), frozen(self.pad):
            self._attack(waveforms[:half], windows[:half], draw)
        logits = module(windows)
        labels = torch.tensor([SPOOF] * half + [BONAFIDE] * half, device=self.data.device)
        shortfall = PULLED_UP_TO - (logits[half:, BONAFIDE] - logits[half:, SPOOF])
        return functional.cross_entropy(logits, labels) + PULL * shortfall.relu().mean()

    def _as_recorded(self, rows: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Crops of either class, with the gain, codecs, noise and rounding of users' audio."""
        waveforms = self.data.waveforms(rows, self.pad.spec.window_frames, rng, self.coded)
        noisy = np.flatnonzero(rng.random(len(rows)) < self.settings.noisy_share)
        if len(noisy):
            waveforms[noisy] = add_noise(waveforms[noisy], rng, NOISE_DECIBELS)
        coarse = np.flatnonzero(rng.random(len(rows)) < self.settings.eight_bit_share)
        waveforms[coarse] = to_eight_bits(waveforms[coarse])
        return waveforms

    def _attack(self, waveforms: Tensor, windows: Tensor, draw: Draw) -> None:
        """Change the spoofs' `windows` in place. Each adversary takes a run of them, and the rest stay as they are."""
        settings, rng, progress = self.settings, draw.rng, (draw.step + 1) / self.settings.steps
        shares = [settings.waveform_share, settings.spectrogram_share, settings.blurred_share]
        shares.append(settings.generator_share if progress > GENERATOR_START_SHARE else 0)
        edges = (np.cumsum(shares) * len(windows) + rng.random()).astype(int)
        by_waveform, by_spectrogram, by_blur, by_generator, _ = np.split(np.arange(len(windows)), edges)
        strength, steps = min(1.0, progress / WARM_UP_SHARE), settings.attack_steps
        pgd = GradientAttack(1.0, steps, min(1.0, 1.5 / steps), random_start=False)

        if count := len(by_waveform):
            spoofs = waveforms[by_waveform]
            budgets = rng.uniform(SMALLEST_BUDGET_SHARE, 1, count) * settings.waveform_budget * strength
            unit = (spoofs.new_tensor(budgets) * Audio.unpadded(spoofs).rms())[:, None]
            offset = pgd(lambda shares: self.pad.margin(log_spectrogram(spoofs + shares * unit)), spoofs * 0)
            windows[by_waveform] = log_spectrogram(spoofs + offset * unit)
        if count := len(by_spectrogram):
            spoofs = windows[by_spectrogram]
            epsilons = SMALLEST_EPSILON_SHARE ** rng.random(count) * settings.epsilon * strength
            unit = spoofs.new_tensor(epsilons)[:, None, None]
            windows[by_spectrogram] += unit * pgd(lambda shares: self.pad.margin(spoofs + shares * unit), spoofs * 0)
        if len(by_blur):
            windows[by_blur] = blurred(windows[by_blur])
        if count := len(by_generator):
            spoofs, scales = windows[by_generator], windows.new_tensor(rng.uniform(*GENERATOR_SCALES, (count, 1, 1)))
            windows[by_generator] = spoofs.lerp(self.generator(spoofs), scales)
