"""One white-box attack on the eval spoofs, made against the very system that it is scored on."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ganba.attacks.gradient import GRADIENT_ATTACKS
from ganba.evaluation.attacking import Perturb, attack_rows, by_generator, by_gradient, spoof_rows
from ganba.evaluation.results import NONE, PAPER, SEARCHED, Labels
from ganba.features.clips import load_clips
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.recording import Recorder
from ganba.pipeline.systems import System, load_system, search_winners
from ganba.tracking.runs import Run
from ganba.training.white_box import train_generator


def run(workspace: Workspace, seed: str, defence: str, attack: str) -> None:
    with start_job(workspace, "attack", seed, defence, attack) as job:
        system = load_system(job, defence)
        labels = replace(system.labels, threat="white-box", attack=attack)
        if not job.processes.is_first:
            if attack == "ganba":
                _ganba(job, system, labels, None)
            return
        with workspace.writing(job.results("white-box", f"{defence}-{attack}")) as folder:
            (_ganba if attack == "ganba" else _gradient)(job, system, labels, Recorder(job, folder))


def _gradient(job: Job, system: System, labels: Labels, recorder: Recorder) -> None:
    section = getattr(job.params, labels.attack)
    sweep = section.sweep if labels.defence == NONE else []
    budgets = {search_winners(job)["epsilon"]: SEARCHED} | dict.fromkeys([section.epsilon, *sweep], PAPER)
    for epsilon, setting in sorted(budgets.items()):
        attack = GRADIENT_ATTACKS[labels.attack](epsilon, section.iterations)
        labels = replace(labels, epsilon=epsilon, setting=setting)
        job.trainer(labels.name).seeded()
        with job.tracker.run(labels.name, labels.tags(), asdict(attack)) as tracked:
            perturb = by_gradient(attack, system.pad)
            _measure(job, system, labels, perturb, recorder, tracked)
        if epsilon == section.epsilon and labels.defence == NONE:
            _keep_example(job, perturb, recorder.folder)


def _ganba(job: Job, system: System, labels: Labels, recorder: Recorder | None) -> None:
    winners, paper = search_winners(job), job.params.ganba
    searched = replace(paper, alpha=winners["alpha"], beta=winners["beta"])
    for settings, setting in ({searched: SEARCHED} | {paper: PAPER}).items():
        labels = replace(labels, setting=setting)
        with job.training(labels.name, labels.tags(), asdict(settings)) as (trainer, tracked):
            generator = train_generator(system.pad, system.verifier, job.crops, settings, trainer)
            if recorder and tracked:
                generator.save(recorder.folder / f"generator-{setting}.safetensors")
                _measure(job, system, labels, by_generator(generator), recorder, tracked)
                if setting == PAPER and labels.defence == NONE:
                    _keep_example(job, by_generator(generator), recorder.folder)


def _measure(job: Job, system: System, labels: Labels, perturb: Perturb, recorder: Recorder, tracked: Run) -> None:
    rows = spoof_rows(job.corpus, "eval", job.params.evaluation.spoofs)
    (changed,) = attack_rows(perturb, [(system.pad, system.verifier)], job.corpus, rows, job.device, labels.name)
    recorder.add_to(tracked, labels, system.tandem, changed)


def _keep_example(job: Job, perturb: Perturb, folder: Path) -> None:
    """Spectrograms for the report: a spoof before and after, and bona fide speech of the same speaker."""
    corpus, spoof = job.corpus, spoof_rows(job.corpus, "eval", 1)
    rows = corpus.rows("eval")
    genuine = rows[corpus.is_bonafide[rows]]
    nearest = genuine[[np.argmax(corpus.speakers[genuine] == corpus.speakers[spoof])]]
    clips = load_clips(corpus.audio, spoof, job.device)
    spectrograms = {"bonafide": load_clips(corpus.audio, nearest, job.device).features, "spoof": clips.features}
    for name, spectrogram in (spectrograms | {"attacked": perturb(clips)}).items():
        np.save(folder / f"example-{name}.npy", spectrogram[0].cpu().numpy())
