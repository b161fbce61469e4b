"""The audit's attacks, each as a change to a batch of spoofs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.attacks.generator import Generator
from ganba.attacks.gradient import GradientAttack
from ganba.attacks.resynthesis import resynthesise
from ganba.attacks.waveform import Hear, UniversalFilter, query_attack, waveform_attack, within_budget
from ganba.device import mixed_precision
from ganba.evaluation.attacking import by_generator, by_gradient
from ganba.evaluation.audit.margin import margin_loss
from ganba.evaluation.audit.victim import Change, Victim
from ganba.features.clips import Audio, Clips
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer
from ganba.training.white_box import new_generator, on_spoofs

LEAST_COSINE = 0.9
BISECTIONS = 5
GENERATOR_FRAMES, GENERATOR_BATCH, GENERATOR_LEARNING_RATE = 64, 4, 1e-3
FILTER_FRAMES, FILTER_BATCH, FILTER_LEARNING_RATE = 200, 4, 0.01


def on_spectrogram(victim: Victim, attack: GradientAttack) -> Change:
    """The attacked spectrogram, and the audio made from it."""

    def change(audio: Audio, rows: np.ndarray) -> list[Audio | Clips]:
        pad, clips = victim.pad, audio.spectrogram()
        assert pad is not None
        attacked = by_gradient(attack, pad)(clips)
        return [clips.replaced(attacked), resynthesise(audio, attacked)]

    return change


def on_waveform(hear: Hear, attack: GradientAttack) -> Change:
    def change(audio: Audio, rows: np.ndarray) -> list[Audio | Clips]:
        with mixed_precision(audio.waveform.device):
            attacked = waveform_attack(attack, hear, audio)
        return [within_budget(attacked, audio, attack.epsilon)]

    return change


def on_tandem(victim: Victim, attack: GradientAttack, split: str) -> Change:
    """Raise whichever of the PAD's and the ASV's scores is nearer to rejection."""
    tandem = victim.tandem
    thresholds, dev = tandem.deployed_thresholds, tandem.score("dev")
    pad_spread, asv_spread = float(dev.pad.std()) + 1e-6, float(dev.asv.std()) + 1e-6

    def change(audio: Audio, rows: np.ndarray) -> list[Audio | Clips]:
        claimed = torch.from_numpy(tandem.claimed_voiceprints(split, rows)).to(victim.device)

        def weaker_margin(attacked: Audio) -> Tensor:
            asv = tandem.verifier.compare(tandem.back_end, claimed, tandem.verifier.embed(attacked.spectrogram()))
            margins = [(victim.hear(attacked) - thresholds.pad) / pad_spread, (asv - thresholds.asv) / asv_spread]
            return -torch.stack(margins).mul(-10).logsumexp(0)

        return list(on_waveform(weaker_margin, attack)(audio, rows))

    return change


def by_queries(victim: Victim, budget: float, queries: int) -> Change:
    return lambda audio, rows: [within_budget(query_attack(victim.hear, audio, budget, queries), audio, budget)]


def _aim(victim: Victim) -> tuple[float, float]:
    """A score that outranks nearly all bona fide speech, and the scale of scores."""
    dev = victim.tandem.score("dev")
    return float(np.quantile(dev.bonafide, 0.95)), float(dev.pad.std()) / 3 + 1e-6


def fresh_generator(victim: Victim, data: TrainCrops, steps: int, trainer: Trainer) -> Change:
    """Train a generator against this very model. Its versions are a spectrogram, and the audio made from it."""
    assert victim.pad is not None
    generator, loss = new_generator(trainer), margin_loss(victim.pad, victim.tandem.verifier, *_aim(victim))
    batch_loss = on_spoofs(loss, data, GENERATOR_BATCH, max(GENERATOR_FRAMES, victim.pad.spec.window_frames))
    trainer.fit([Objective("generator", generator, batch_loss, GENERATOR_LEARNING_RATE)], steps)

    def change(audio: Audio, rows: np.ndarray) -> list[Audio | Clips]:
        attacked = _keeping_speaker(victim, generator, audio.spectrogram())
        return [attacked, resynthesise(audio, attacked.features)]

    return change


def _keeping_speaker(victim: Victim, generator: Generator, clips: Clips) -> Clips:
    """Scale each perturbation down, where it must be, until the speaker cosine is within the budget."""
    verifier, perturbation = victim.tandem.verifier, by_generator(generator)(clips) - clips.features
    before, tried = verifier.embed(clips), torch.ones_like(clips.frames, dtype=torch.float32)
    allowed, refused = torch.zeros_like(tried), tried
    for _ in range(1 + BISECTIONS):
        after = verifier.embed(clips.replaced(clips.features + tried[:, None, None] * perturbation))
        kept = functional.cosine_similarity(before, after) >= LEAST_COSINE
        allowed, refused = torch.where(kept, tried, allowed), torch.where(kept, refused, tried)
        if bool((allowed == 1).all()):
            break
        tried = (allowed + refused) / 2
    return clips.replaced(clips.features + allowed[:, None, None] * perturbation)


def learned_filter(victim: Victim, data: TrainCrops, steps: int, trainer: Trainer) -> Change:
    universal, (aim, spread) = UniversalFilter(), _aim(victim)

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        spoofs = data.waveforms(draw.rng.choice(data.spoofs, FILTER_BATCH), FILTER_FRAMES, draw.rng)
        return functional.softplus((aim - victim.hear(Audio.unpadded(module(spoofs)))) / spread).mean()

    trainer.fit([Objective("filter", universal, loss, FILTER_LEARNING_RATE)], steps)
    return lambda audio, rows: [audio.replaced(universal(audio.waveform)).rounded()]
