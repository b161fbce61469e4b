"""White-box GANBA's Step 1: the generator learns against a system whose gradients it can see."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn

from ganba.attacks.ganba_losses import total_loss, white_box_asv_loss, white_box_pad_loss
from ganba.attacks.generator import Generator
from ganba.features.clips import Clips
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad
from ganba.settings import GanbaSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer

# From original and attacked spectrograms to a loss per clip.
GeneratorLoss = Callable[[Tensor, Tensor], Tensor]


def new_generator(trainer: Trainer) -> Generator:
    trainer.seeded()
    return Generator().to(trainer.device)


def on_spoofs(
    clip_loss: GeneratorLoss, data: TrainCrops, batch_size: int, frames: int
) -> Callable[[nn.Module, Draw], Tensor]:
    """A generator's loss on a fresh batch of crops."""

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        spoofs = data.spectrograms(draw.rng.choice(data.spoofs, draw.share(batch_size)), frames, draw.rng)
        return clip_loss(spoofs, module(spoofs)).mean()

    return loss


def generator_objective(
    generator: Generator, clip_loss: GeneratorLoss, data: TrainCrops, settings: GanbaSettings, first_step: int = 0
) -> Objective:
    loss = on_spoofs(clip_loss, data, settings.batch_size, settings.crop_frames)
    return Objective("generator", generator, loss, settings.learning_rate, anneal=False, first_step=first_step)


def white_box_loss(pad: Pad, verifier: Verifier, settings: GanbaSettings) -> GeneratorLoss:
    """Eq. 6."""

    def loss(original: Tensor, attacked: Tensor) -> Tensor:
        pad_loss = white_box_pad_loss(pad(original).softmax(-1), pad(attacked).softmax(-1), settings.alpha)
        x_vectors = (verifier.x_vector(Clips.unpadded(spectrogram)) for spectrogram in (original, attacked))
        return total_loss(pad_loss, white_box_asv_loss(*x_vectors), settings.beta)

    return loss


def train_generator(
    pad: Pad,
    verifier: Verifier,
    data: TrainCrops,
    settings: GanbaSettings,
    trainer: Trainer,
    validate: Callable[[Generator], Mapping[str, float]] | None = None,
) -> Generator:
    """GANBA as an attack: the system stays frozen."""
    generator = new_generator(trainer)
    objective = generator_objective(generator, white_box_loss(pad, verifier, settings), data, settings)
    trainer.fit([objective], settings.steps, (lambda: validate(generator)) if validate else None)
    return generator
