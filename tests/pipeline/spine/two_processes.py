"""Run under torchrun by test_scale.py: trains each kind of network, and saves every process's own copy."""

import copy
from dataclasses import replace
from pathlib import Path

from ganba.defences import DEFENCES
from ganba.models.own import OwnCode
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.pools import robust_pools
from ganba.pipeline.speakers import speaker_data
from ganba.pipeline.subjects import load_subject
from ganba.training.asv import new_verifier, speaker_objective
from ganba.training.defences import Hardening, harden
from ganba.training.pad import train_pad
from ganba.training.robust import train_robust

THEIRS = "team_models:FixedDetector"

if __name__ == "__main__":
    with start_job(Workspace.here(), "test", "0") as job:
        params, trainer, speakers = job.params, replace(job.trainer("test"), processes=job.processes), speaker_data(job)
        pad = train_pad(new_detector(params, "lcnn"), job.crops, replace(params.pad, steps=8), trainer)
        verifier = new_verifier(speakers, params.asv, trainer)
        trainer.fit([speaker_objective(verifier, speakers, params.asv)], 8)
        plan = Hardening(replace(load_subject(job).victim, pad=pad), job.crops, 8, params.defence, params.ganba)
        own = build_detector(PadSpec("own", 32, address=THEIRS), OwnCode({THEIRS: Path(__file__).parents[2]}))
        models = {"pad": pad, "asv": verifier, "ganba": harden(DEFENCES["ganba"], plan, trainer).pad}
        pools = robust_pools(job, params.robust)
        for name, start in (("robust", copy.deepcopy(pad)), ("own", own)):
            models[name] = train_robust(start, job.crops, pools, params.robust, trainer)
        for name, model in models.items():
            model.save(Path(f"{name}-{job.processes.rank}"))
