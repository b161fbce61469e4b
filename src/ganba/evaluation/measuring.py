"""Making each adversarial example once, and keeping only what the systems make of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from ganba.attacks.attack import Attack, run_attack
from ganba.attacks.victim import Bar, Victim
from ganba.corpus.corpus import Corpus
from ganba.evaluation.results import Labels
from ganba.evaluation.scoreboard import Changed, Scoreboard
from ganba.features.batches import HeldClips, batches, gathered, over_clips
from ganba.features.clips import Audio, Reshaped
from ganba.models.pad.detector import Detector
from ganba.progress import track

CHUNK_CLIPS = 256


@dataclass(frozen=True)
class Subject:
    """A system under study: its PAD, and its ASV, scores and thresholds on a corpus."""

    labels: Labels
    pad: Detector
    board: Scoreboard

    @cached_property
    def victim(self) -> Victim:
        board, thresholds, dev = self.board, self.board.deployed_thresholds, self.board.score("dev")
        pad_bar = Bar(thresholds.pad, float(dev.pad.std()) + 1e-6)
        return Victim(
            self.pad, board.verifier, board.back_end, pad_bar, Bar(thresholds.asv, float(dev.asv.std()) + 1e-6)
        )


def verdicts(victim: Victim, audio: Audio) -> Tensor:
    """[batch, 1 + size]: the PAD's score, then the embedding."""
    return torch.cat([victim.pad.score(audio)[:, None], victim.embed(audio)], dim=1)


def measure_samples(victim: Victim, rows: np.ndarray, samples: Callable[[int], np.ndarray], name: str) -> Changed:
    """What the victim makes of the 16-bit audio that stands in for each row."""
    assert victim.verifier is not None
    device, tables = victim.verifier.centre.device, []
    for start in track(range(0, len(rows), CHUNK_CLIPS), name):
        held = HeldClips([samples(row) for row in rows[start : start + CHUNK_CLIPS]])
        tables.append(over_clips(partial(verdicts, victim), held, np.arange(len(held.lengths)), device, name))
    table = np.concatenate(tables)
    return Changed(rows, table[:, 0], table[:, 1:])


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
    for positions, audio in batches(corpus.audio, rows, device, "attacking"):
        claimed = None if claims is None else torch.from_numpy(claims[positions]).to(device)
        attacked = run_attack(attack, victim, audio, claimed)
        for judge, part in zip(judges, parts, strict=True):
            received = judge.received(attacked)
            part.append((positions, torch.cat([change_size(audio, received)[:, None], verdicts(judge, received)], 1)))
    tables = (gathered(iter(part), len(rows)) for part in parts)
    return [Changed(rows, table[:, 1], table[:, 2:], table[:, 0]) for table in tables]
