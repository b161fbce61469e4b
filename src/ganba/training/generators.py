"""Fitting an attack to its victim: GANBA's Step 1, and the audit's generator and filter."""

from collections.abc import Callable, Mapping
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from ganba.attacks import ganba_losses as equations
from ganba.attacks.generator import Generator
from ganba.attacks.victim import Access, Bar, Victim
from ganba.features.clips import Audio
from ganba.models.modes import frozen
from ganba.settings import GanbaSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer

HINGE_COSINE, HINGE_WEIGHT = 0.92, 20.0

# From a victim, and the original and attacked crops as it hears them, to a loss per clip.
AttackLoss = Callable[[Victim, Audio, Audio], Tensor]


def white_box_loss(settings: GanbaSettings, victim: Victim, original: Audio, attacked: Audio) -> Tensor:
    """Eq. 6. A speaker model without gradients has no part in it."""
    before, after = (equations.probabilities(victim.pad.margin(side)) for side in (original, attacked))
    pad_loss = equations.white_box_pad_loss(before, after, settings.alpha)
    if victim.verifier is None or victim.access < Access.ALL_GRADIENTS:
        return pad_loss
    asv_loss = equations.white_box_asv_loss(*map(victim.verifier.embedder, (original, attacked)))
    return equations.total_loss(pad_loss, asv_loss, settings.beta)


def black_box_loss(settings: GanbaSettings, victim: Victim, original: Audio, attacked: Audio) -> Tensor:
    """Eq. 10."""
    assert victim.verifier is not None
    same_speaker = victim.verifier.compare(victim.back_end, victim.embed(original), victim.embed(attacked))
    pad_loss = equations.black_box_pad_loss(equations.probabilities(victim.pad.margin(attacked)))
    return equations.total_loss(pad_loss, equations.black_box_asv_loss(same_speaker), settings.beta)


def speaker_keeping_loss(aim: Bar, victim: Victim, original: Audio, attacked: Audio) -> Tensor:
    """Push the PAD's score up to `aim`, with a hinge on the speaker cosine. Unlike Eq. 7 and 8, at any scale."""
    loss = functional.softplus(-aim.margin(victim.lead(attacked)))
    if victim.access < Access.ALL_GRADIENTS:
        return loss
    cosine = functional.cosine_similarity(victim.embed(original), victim.embed(attacked))
    return loss + HINGE_WEIGHT * (HINGE_COSINE - cosine).relu()


def on_spoofs(
    clip_loss: AttackLoss, victim: Victim, data: TrainCrops, batch_size: int, frames: int | None
) -> Callable[[nn.Module, Draw], Tensor]:
    """An attacking network's loss on a fresh batch of crops."""

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        rows = draw.rng.choice(data.spoofs, draw.share(batch_size))
        spoofs = data.crops(rows, victim.pad.crop_samples(frames), draw.rng)
        with frozen(victim.pad, victim.verifier):
            return clip_loss(victim, spoofs, victim.heard(module(spoofs))).mean()

    return loss


def generator_objective(
    generator: Generator, victim: Victim, data: TrainCrops, settings: GanbaSettings, is_white_box: bool = True
) -> Objective:
    clip_loss = partial(white_box_loss if is_white_box else black_box_loss, settings)
    loss = on_spoofs(clip_loss, victim, data, settings.batch_size, settings.crop_frames)
    return Objective("generator", generator, loss, settings.learning_rate, anneal=False)


def train_generator(
    victim: Victim,
    data: TrainCrops,
    settings: GanbaSettings,
    trainer: Trainer,
    validate: Callable[[Generator], Mapping[str, float]] | None = None,
) -> Generator:
    """GANBA as an attack: the system stays as it is."""
    generator = trainer.new(Generator)
    objective = generator_objective(generator, victim, data, settings)
    trainer.fit([objective], settings.steps, partial(validate, generator) if validate else None)
    return generator
