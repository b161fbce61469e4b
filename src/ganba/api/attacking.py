"""Attacking one clip, for `ganba.attack` and `ganba attack`."""

import logging
import math
import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ganba import SAMPLE_RATE
from ganba.api.clips import Clip
from ganba.attacks.attack import Attack, Transform, run_attack
from ganba.attacks.victim import Access, Bar, Victim
from ganba.audio.write import write_audio
from ganba.device import pick_device
from ganba.errors import InputError
from ganba.evaluation.audit.attacker import ATTACKS, FULL_SETTINGS, Attacker
from ganba.evaluation.measuring import change_size
from ganba.features.clips import Audio
from ganba.models.modes import frozen
from ganba.pipeline.named_models import Model, load_model, subject_of
from ganba.runtime import recording
from ganba.runtime.system import System
from ganba.runtime.voiceprint import Voiceprint
from ganba.settings import AuditSettings

# Gradients need the whole clip in memory at once.
MAX_SECONDS = 120
# About the deviation of calibrated PAD scores.
PAD_SPREAD = 3.0


@dataclass(frozen=True)
class Verdict:
    """`score` is the PAD's. A `decision` needs a bundle's threshold, and the last two a voiceprint as well."""

    score: float
    decision: str | None = None
    asv_score: float | None = None
    accepted: bool | None = None


@dataclass(frozen=True)
class Attacked:
    """`waveform` is 16-bit audio at 16 kHz, as floats. `signal_to_change` is in decibels."""

    attack: str
    budget: float | None
    before: Verdict
    after: Verdict
    signal_to_change: float
    waveform: np.ndarray = field(repr=False, compare=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As FLAC or WAV, since a lossy format would undo the attack."""
        write_audio(Path(path), self.waveform)


def attack(
    model: Model | str | os.PathLike[str] | torch.nn.Module,
    audio: Clip | recording.Audio,
    name: str = "waveform-pgd",
    budget: float | None = None,
    voiceprint: Voiceprint | str | os.PathLike[str] | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> Attacked:
    """Change a clip within `budget` so that the model accepts it: its PAD or, given a voiceprint, its ASV too."""
    model = model if isinstance(model, Model) else load_model(model)
    if voiceprint is not None and not isinstance(voiceprint, Voiceprint):
        voiceprint = Voiceprint.load(voiceprint)
    budget = _checked_budget(model, name, budget, voiceprint, steps)
    clip = recording.Recording.read(audio.waveform if isinstance(audio, Clip) else audio)
    waveform = (
        np.concatenate(list(islice(clip.blocks(SAMPLE_RATE), MAX_SECONDS + 1))) if clip.is_call else clip.waveform
    )
    if len(waveform) > MAX_SECONDS * SAMPLE_RATE or not np.isfinite(waveform).all() or not waveform.any():
        raise InputError(f"The clip to attack must hold sound, without NaN, and last at most {MAX_SECONDS} s.")
    device = pick_device()
    original = Audio(torch.tensor(waveform, device=device)[None]).rounded()
    claims = None if voiceprint is None else torch.tensor([voiceprint.embedding], device=device)
    before = _verdict(model, original, voiceprint)
    victim = _victim(model, claims)
    if ATTACKS[name].needs > victim.access:
        raise InputError(f"{name} needs gradients that this model does not give. query and transfer need none.")
    if voiceprint and (ATTACKS[name].is_trained or ATTACKS[name].needs == victim.access == Access.PAD_GRADIENTS):
        logging.getLogger(__name__).warning("%s cannot aim at this voiceprint, which only judges its result.", name)
    with torch.random.fork_rng(), frozen(model.pad):
        chosen = _make(model, victim, name, budget, steps)
        torch.manual_seed(seed)
        attacked = run_attack(chosen, victim, original, claims)
    change = float(change_size(original, attacked))
    decibels = -20 * math.log10(change) if change else math.inf
    return Attacked(
        name, budget, before, _verdict(model, attacked, voiceprint), decibels, attacked.waveform[0].cpu().numpy()
    )


def _checked_budget(
    model: Model, name: str, budget: float | None, voiceprint: Voiceprint | None, steps: int | None
) -> float | None:
    if name not in ATTACKS:
        raise InputError(f"There is no attack {name!r}. Choose among {', '.join(ATTACKS)}.")
    if not (budget is None or 0 < budget < math.inf) or not (steps is None or steps > 0):
        raise InputError("The budget and the steps must be positive numbers.")
    if voiceprint and not model.bundle:
        raise InputError("A voiceprint needs a bundle as the model, since a PAD alone has no ASV.")
    if ATTACKS[name].is_joint and not voiceprint:
        raise InputError(f"{name} attacks the ASV too, so it needs a voiceprint.")
    return budget or ATTACKS[name].usual


@torch.no_grad()
def _victim(model: Model, claims: torch.Tensor | None) -> Victim:
    if (tandem := model.tandem) is None:
        return Victim(model.pad, audio_only=True)
    verifier, asv_bar = tandem.to(pick_device()).verifier, Bar()
    if claims is not None:
        # The voiceprint's score against itself shows the scale of this back end.
        best = float(verifier.compare(tandem.back_end, claims, claims))
        asv_bar = Bar(tandem.asv_threshold, abs(best - tandem.asv_threshold) / 2 + 1e-6)
    pad_bar = Bar(tandem.calibration.threshold, PAD_SPREAD / tandem.calibration.scale)
    return replace(tandem.victim, pad_bar=pad_bar, asv_bar=asv_bar)


def _make(model: Model, victim: Victim, name: str, budget: float | None, steps: int | None) -> Attack:
    if ATTACKS[name].is_trained:
        return _trained(model, name, budget, steps)
    return Attacker(victim, _effort(steps)).attacks(name, budget)[0]


def _effort(steps: int | None) -> AuditSettings:
    counts: dict[str, Any] = (
        dict.fromkeys(["pgd_steps", "generator_steps", "filter_steps", "queries"], steps) if steps else {}
    )
    return replace(FULL_SETTINGS, restarts=1, generators=1, **counts)


@lru_cache(maxsize=4)
def _trained(model: Model, name: str, budget: float | None, steps: int | None) -> Attack:
    """On the workspace's train split, once for any number of clips."""
    from ganba.evaluation.audit.audit import QUICK_BONAFIDE
    from ganba.pipeline.auditing import new_audit
    from ganba.pipeline.job import start_command
    from ganba.pipeline.layout import Workspace

    if Workspace.find() is None:
        raise InputError(f"{name} is trained on a workspace's corpus, so run it in one.")
    with start_command(Workspace.here(), "attack") as job:
        attacker = new_audit(job, subject_of(job, model, QUICK_BONAFIDE, "dev"), _effort(steps)).attacker
        victim = replace(attacker.victim, audio_only=True)
        (made,) = replace(attacker, victim=victim).attacks(name, budget)
    # Its budget may need the ASV, which a PAD alone has only here.
    return Transform(lambda audio: run_attack(made, victim, audio))


@lru_cache(maxsize=2)
def _system(model: Model) -> System:
    assert model.bundle is not None
    return System(model.bundle)


@torch.no_grad()
def _verdict(model: Model, audio: Audio, voiceprint: Voiceprint | None) -> Verdict:
    """A bundle is asked as it is deployed."""
    if model.bundle is None:
        with frozen(model.pad):
            return Verdict(float(model.pad.to(audio.waveform.device).score(audio)))
    system, waveform = _system(model), audio.waveform[0].cpu().numpy()
    result = system.score(waveform)
    if voiceprint is None:
        return Verdict(result.score, result.decision)
    verified = system.verify(voiceprint, waveform)
    return Verdict(result.score, result.decision, verified.asv_score, verified.accepted)
