"""Run under torchrun by test_scale.py: trains each kind of network, and saves every process's own copy."""

from dataclasses import replace
from pathlib import Path

from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.stages.train_asv import speaker_data
from ganba.pipeline.systems import load_system
from ganba.training.asv import new_verifier, speaker_objective
from ganba.training.defences import Hardening, harden
from ganba.training.pad import train_pad
from ganba.training.robust import train_robust

if __name__ == "__main__":
    with start_job(Workspace.here(), "test", "0") as job:
        params, trainer, speakers = job.params, replace(job.trainer("test"), processes=job.processes), speaker_data(job)
        pad = train_pad("lcnn", job.crops, replace(params.pad, steps=8), trainer)
        verifier = new_verifier(speakers, params.asv, trainer)
        trainer.fit([speaker_objective(verifier, speakers, params.asv)], 8)
        plan = Hardening(pad, load_system(job).verifier, job.crops, 8, params.defence, params.ganba, trainer)
        robust = train_robust(pad.spec, job.crops, [], params.robust, trainer)
        for name, model in (("robust", robust), ("pad", pad), ("asv", verifier), ("ganba", harden("ganba", plan)[0])):
            model.save(Path(f"{name}-{job.processes.rank}"))
