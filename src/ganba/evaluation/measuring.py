"""Making each adversarial example once, and keeping only what the systems make of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from ganba.attacks.attack import Attack, run_attack
from ganba.attacks.victim import Bar, Victim
from ganba.audio.bands import TELEPHONE
from ganba.audio.pcm import to_int16
from ganba.corpus.corpus import Corpus
from ganba.evaluation.results import Labels
from ganba.evaluation.scoreboard import Changed, Scoreboard
from ganba.evaluation.thresholds import OperatingPoint
from ganba.features.batches import HeldClips, batches, gathered, over_clips
from ganba.features.clips import Audio, Reshaped
from ganba.models.pad.detector import Detector
from ganba.progress import track

CHUNK_CLIPS = 256


@dataclass(frozen=True)
class Subject:
    """A system under study: its PAD, and its ASV, scores and thresholds on a corpus.

    One that serves telephone calls beside a wide-band corpus has that band's board too, and its operating point.
    """

    labels: Labels
    pad: Detector
    board: Scoreboard
    telephone: tuple[Scoreboard, OperatingPoint] | None = None

    def in_each_band(self) -> list["Subject"]:
        others = [Subject(replace(self.labels, band=TELEPHONE), self.pad, self.telephone[0])] if self.telephone else []
        return [self, *others]

    @cached_property
    def victim(self) -> Victim:
        board, thresholds, dev = self.board, self.board.deployed_thresholds, self.board.score("dev")
        pad_bar = Bar(thresholds.pad, float(dev.pad.std()) + 1e-6)
        asv_bar = Bar(thresholds.asv, float(dev.asv.std()) + 1e-6)
        return Victim(self.pad, board.verifier, board.back_end, pad_bar, asv_bar, alignment=board.alignment)


def verdicts(victim: Victim, audio: Audio) -> Tensor:
    """[batch, 2 + size]: the PAD's score, whether it is telephone audio, and the embedding."""
    return torch.cat([victim.score(audio)[:, None], audio.is_telephone[:, None], victim.embed(audio)], dim=1)


def measure_samples(victim: Victim, rows: np.ndarray, samples: Callable[[int], np.ndarray], name: str) -> Changed:
    """What the victim makes of the 16-bit audio that stands in for each row."""
    assert victim.verifier is not None
    device, tables = victim.verifier.centre.device, []
    for start in track(range(0, len(rows), CHUNK_CLIPS), name):
        held = HeldClips([samples(row) for row in rows[start : start + CHUNK_CLIPS]])
        tables.append(over_clips(partial(verdicts, victim), held, np.arange(len(held.lengths)), device, name))
    return replace(Changed.of(rows, np.concatenate(tables)), example=samples(rows[0]))


def change_size(original: Audio, attacked: Audio) -> Tensor:
    """[batch]: the RMS of the change, in log power for a spectrogram, and as a share of the clip's for audio."""
    if isinstance(attacked, Reshaped):
        clips = original.spectrogram
        return ((attacked.gains.square().mean(2) * clips.mask()).sum(1) / clips.frames).sqrt()
    return original.replaced(attacked.waveform - original.waveform).rms() / original.rms().clamp(min=1e-9)


@torch.no_grad()
def measure(
    attack: Attack,
    victim: Victim,
    corpus: Corpus,
    rows: np.ndarray,
    judges: Sequence[Victim] = (),
    claims: np.ndarray | None = None,
) -> list[Changed]:
    """Attack `victim` on these rows. There is an outcome for each of `judges`, which by default are itself alone."""
    judges = judges or [victim]
    assert victim.verifier is not None
    device = victim.verifier.centre.device
    parts: list[list[tuple[np.ndarray, Tensor]]] = [[] for _ in judges]
    example = None
    for positions, audio in batches(corpus.audio, rows, device, "attacking"):
        claimed = None if claims is None else torch.from_numpy(claims[positions]).to(device)
        attacked = run_attack(attack, victim, audio, claimed)
        for first in np.flatnonzero(positions == 0):
            example = to_int16(attacked.waveform[first, : corpus.audio.lengths[rows[0]]].cpu().numpy())
        for judge, part in zip(judges, parts, strict=True):
            received = judge.received(attacked)
            part.append((positions, torch.cat([change_size(audio, received)[:, None], verdicts(judge, received)], 1)))
    tables = (gathered(iter(part), len(rows)) for part in parts)
    return [replace(Changed.of(rows, table[:, 1:], table[:, 0]), example=example) for table in tables]
