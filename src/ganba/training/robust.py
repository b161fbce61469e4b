"""`ganba-robust`: GANBA's alternation, with adversaries that are made afresh against the PAD at every step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchaudio.functional import add_noise as mix

from ganba.attacks.attack import Attack, Transform, run_attack
from ganba.attacks.blur import blurred
from ganba.attacks.budgets import EPSILON_A_DECIBEL, Box, GainBudget, SampleBudget
from ganba.attacks.filter import FilterLineage
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import GradientAttack
from ganba.attacks.victim import Victim
from ganba.features.augment import add_noise, as_recorded_elsewhere, to_eight_bits
from ganba.features.clips import Audio
from ganba.models.pad.detector import Detector
from ganba.settings import RobustSettings
from ganba.training.crops import Pool, TrainCrops, draw_clips
from ganba.training.generators import on_spoofs
from ganba.training.loop import Draw, Objective, Trainer
from ganba.training.pad import WEIGHT_DECAY, classification_loss, dev_eer

# Of the steps. A PAD that meets strong adversaries before it knows a spoof settles for a constant answer.
WARM_UP_SHARE, LEARNERS_START_SHARE = 0.2, 0.12
NOISE_DECIBELS, MIXED_DECIBELS = (16.0, 35.0), (-20.0, 3.0)
# Training against large budgets alone teaches a PAD to spot the perturbation, and leaves it open to small ones.
SMALLEST_EPSILON_SHARE, SMALLEST_BUDGET_SHARE = 0.4, 0.5
GENERATOR_DECIBELS = 6.0
# Half the cost of the paper's generator, and quick to learn, so that the PAD meets many.
GENERATOR_CHANNELS, GENERATOR_LEARNING_RATE, GENERATOR_BATCH_SHARE = (16, 32, 32, 3), 2e-3, 1 / 32
# A filter of any phase can undo the very pulses that a PAD listens to. On few crops it learns too little.
FILTER_LIFE, FILTER_CROPS, FILTER_LEARNING_RATE, FILTERS_KEPT = 100, 8, 0.15, 12
AIMED_SCORE = 3.0
# Keeps a ratio of levels finite where a crop is digital silence.
FAINTEST = 1e-6
# Attacked spoofs crowd bona fide speech towards the boundary. A steady pull keeps it near the top instead.
PULL, PULLED_UP_TO = 0.05, 6.0

# Of bona fide speech, and of spoofs.
Pools = tuple[Sequence[Pool], Sequence[Pool]]


def train_robust(pad: Detector, data: TrainCrops, pools: Pools, settings: RobustSettings, trainer: Trainer) -> Detector:
    """Train the PAD in place. The generator learns from `data`, and the PAD from `pools`."""
    trainer.fit(robust_objectives(pad, data, pools, settings, trainer), settings.steps, lambda: dev_eer(pad, data))
    return pad


def robust_objectives(
    pad: Detector, data: TrainCrops, pools: Pools, settings: RobustSettings, trainer: Trainer
) -> list[Objective]:
    victim = Victim(pad, audio_only=True, on_crops=True)
    filters = FilterLineage(GENERATOR_DECIBELS * EPSILON_A_DECIBEL, FILTERS_KEPT).to(trainer.device)
    game = _Game(victim, _new_generator().to(trainer.device), filters, data, pools, settings, trainer)
    objectives = [
        Objective("pad", pad, game.pad_loss, settings.learning_rate, weight_decay=WEIGHT_DECAY),
        Objective("generator", game.generator, game.generator_loss, GENERATOR_LEARNING_RATE, anneal=False),
        Objective("filter", game.filter, game.filter_loss, FILTER_LEARNING_RATE, anneal=False),
    ]
    return list(compress(objectives, (True, settings.generator_share, settings.filter_share)))


@dataclass(frozen=True)
class _Game:
    victim: Victim
    generator: Generator
    filter: FilterLineage
    data: TrainCrops
    pools: Pools
    settings: RobustSettings
    trainer: Trainer

    def generator_loss(self, module: nn.Module, draw: Draw) -> Tensor:
        if draw.step % self.settings.generator_life == 0:
            # An old generator is stuck on tricks that the PAD has learnt. Its successor keeps only the optimiser.
            replace(self.trainer, name="successor").seeded(draw.step)
            self.generator.load_state_dict(_new_generator().state_dict())
        batch_size = max(1, round(self.settings.batch_size * GENERATOR_BATCH_SHARE))
        return on_spoofs(_shortfall, self.victim, self.data, batch_size, None)(module, draw)

    def filter_loss(self, module: nn.Module, draw: Draw) -> Tensor:
        if draw.step % FILTER_LIFE == 0:
            self.filter.succeed(np.random.default_rng([self.trainer.seed, draw.step]))
        return on_spoofs(_shortfall, self.victim, self.data, FILTER_CROPS, None)(module, draw)

    def pad_loss(self, module: nn.Module, draw: Draw) -> Tensor:
        rng, half = draw.rng, max(2, draw.share(self.settings.batch_size) // 2)
        bonafide, spoofs = (draw_clips(pools, half, rng) for pools in self.pools)
        crops, pad = self._as_recorded(spoofs, bonafide, rng), self.victim.pad
        inputs = pad.front_end(crops)
        for positions, attack in self._attacks(half, draw):
            inputs[positions] = pad.front_end(run_attack(attack, self.victim, crops.subset(positions)))
        margins, is_bonafide = module(inputs), torch.arange(2 * half, device=self.data.device) >= half
        return classification_loss(margins, is_bonafide) + PULL * (PULLED_UP_TO - margins[half:]).relu().mean()

    def _as_recorded(self, spoofs: list[np.ndarray], bonafide: list[np.ndarray], rng: np.random.Generator) -> Audio:
        """Crops of either class, with the gain, rooms, microphones, noise and rounding of users' audio."""
        clips = spoofs + bonafide
        waveforms = self.data.crops_of(clips, self.victim.pad.crop_samples(), rng).waveform
        # A spoof with genuine speech under it is still a spoof.
        if len(mixed := np.flatnonzero(rng.random(len(spoofs)) < self.settings.mixed_share)):
            ratios = waveforms.new_tensor(-rng.uniform(*MIXED_DECIBELS, len(mixed)))
            waveforms[mixed] = mix(waveforms[mixed] + FAINTEST, waveforms[len(spoofs) + mixed] + FAINTEST, ratios)
        for moved in np.flatnonzero(rng.random(len(clips)) < self.settings.elsewhere_share):
            waveforms[moved] = as_recorded_elsewhere(waveforms[moved], rng)
        noisy = np.flatnonzero(rng.random(len(clips)) < self.settings.noisy_share)
        if len(noisy):
            waveforms[noisy] = add_noise(waveforms[noisy], rng, NOISE_DECIBELS)
        coarse = np.flatnonzero(rng.random(len(clips)) < self.settings.eight_bit_share)
        waveforms[coarse] = to_eight_bits(waveforms[coarse])
        return Audio(waveforms).rounded()

    def _attacks(self, spoofs: int, draw: Draw) -> list[tuple[np.ndarray, Attack]]:
        """Each adversary takes a run of the spoofs, with a strength for each clip. The rest stay as they are."""
        settings, rng, progress = self.settings, draw.rng, (draw.step + 1) / self.settings.steps
        shares = [settings.waveform_share, settings.spectrogram_share, settings.blurred_share]
        has_learners = progress > LEARNERS_START_SHARE
        shares += [settings.generator_share * has_learners, settings.filter_share * has_learners]
        *runs, _ = np.split(np.arange(spoofs), (np.cumsum(shares) * spoofs + rng.random()).astype(int))
        strength, steps = min(1.0, progress / WARM_UP_SHARE), settings.attack_steps

        def tensor(values: np.ndarray) -> Tensor:
            return torch.tensor(values, dtype=torch.float32, device=self.data.device)

        def pgd(box: type[Box], sizes: np.ndarray) -> Attack:
            return GradientAttack(box(tensor(sizes * strength)), steps, min(1.0, 1.5 / steps))

        by_waveform = pgd(SampleBudget, rng.uniform(SMALLEST_BUDGET_SHARE, 1, len(runs[0])) * settings.waveform_budget)
        by_gains = pgd(GainBudget, SMALLEST_EPSILON_SHARE ** rng.random(len(runs[1])) * settings.epsilon)
        attacks = [
            by_waveform,
            by_gains,
            Transform(blurred),
            Transform(self.generator),
            Transform(self.filter.any_of_them),
        ]
        return [(run, attack) for run, attack in zip(runs, attacks, strict=True) if len(run)]


def _new_generator() -> Generator:
    return Generator(GENERATOR_CHANNELS, GENERATOR_DECIBELS * EPSILON_A_DECIBEL)


def _shortfall(victim: Victim, spoofs: Audio, attacked: Audio) -> Tensor:
    return functional.softplus(AIMED_SCORE - victim.lead(attacked))
