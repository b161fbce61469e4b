"""A spoofing detector: audio to a score, which is higher for bona fide speech."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from ganba.features.clips import Audio
from ganba.features.frames import sample_count
from ganba.models.windows import SPREAD_PENALTY, STRICT_SPREAD_PENALTY
from ganba.storage import save_tensors


@dataclass(frozen=True)
class PadSpec:
    """All that is needed to build a detector again."""

    architecture: str
    window_frames: int
    lcnn_widths: tuple[int, ...] = ()
    # Power this far below a window's mean is added to every bin, so that fainter detail counts for little.
    floor_decibels: float | None = None
    # The `module:function` that makes the user's own network.
    address: str | None = None
    # The config of a pretrained encoder.
    encoder: str | None = None
    members: tuple["PadSpec", ...] = ()
    # Whether it judges `Audio.speech`, as our ASV does, and not the whole clip.
    speech_only: bool = False

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "PadSpec":
        """From its JSON."""
        members = tuple(map(cls.of, fields.get("members", ())))
        return replace(cls(**fields), lcnn_widths=tuple(fields["lcnn_widths"]), members=members)


class Detector(nn.Module):
    """It owns its front end and its window. `forward` takes a batch of `front_end`'s crops to their margins."""

    # Whether the paper's attacks can hand it a spectrogram that no audio has.
    takes_spectrograms = False
    has_gradients = True

    def __init__(self, spec: PadSpec) -> None:
        super().__init__()
        self.spec = spec
        self.spread_penalty = STRICT_SPREAD_PENALTY if spec.speech_only and not spec.encoder else SPREAD_PENALTY

    def heard(self, audio: Audio) -> Audio:
        return audio.speech if self.spec.speech_only else audio

    def crop_samples(self, frames: int | None = None) -> int:
        """The length of crop to train on: its window, or as near to `frames` as it can take."""
        return sample_count(frames or self.spec.window_frames)

    def front_end(self, crops: Audio) -> Tensor:
        raise NotImplementedError

    def margin(self, crops: Audio) -> Tensor:
        """[batch]: the bona fide logit less the spoof logit."""
        return self(self.front_end(crops))

    def score(self, audio: Audio) -> Tensor:
        """[batch], for whole clips of any length."""
        raise NotImplementedError

    def lead(self, audio: Audio) -> Tensor:
        """What an attack follows. Wherever a clip is near to passing, it is `score`."""
        return self.score(audio)

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), asdict(self.spec))
