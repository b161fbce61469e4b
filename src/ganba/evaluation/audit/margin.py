"""A generator loss without Eq. 6's two weaknesses: it does not saturate, and it keeps the speaker at any scale."""

from torch import Tensor
from torch.nn import functional

from ganba.features.clips import Clips
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad
from ganba.training.white_box import GeneratorLoss

HINGE_COSINE, HINGE_WEIGHT = 0.92, 20.0


def margin_loss(pad: Pad, verifier: Verifier, aim: float, spread: float) -> GeneratorLoss:
    """Push the PAD's score up to `aim`, in units of `spread`, with a hinge on the speaker cosine."""

    def loss(original: Tensor, attacked: Tensor) -> Tensor:
        before, after = (verifier.embed(Clips.unpadded(side)) for side in (original, attacked))
        shortfall = (aim - pad.score(Clips.unpadded(attacked))) / spread
        cosine = functional.cosine_similarity(before, after)
        return functional.softplus(shortfall) + HINGE_WEIGHT * (HINGE_COSINE - cosine).relu()

    return loss
