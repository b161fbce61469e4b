"""Black-box attacks: made once on a student, and scored on the undefended system and on every defence."""

from dataclasses import replace

from ganba.attacks.gradient import GRADIENT_ATTACKS
from ganba.evaluation.attacking import attack_rows, by_generator, by_gradient, spoof_rows
from ganba.evaluation.results import NONE
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.recording import Recorder
from ganba.pipeline.systems import load_systems
from ganba.training.black_box import Student


def run(workspace: Workspace, seed: str, architecture: str) -> None:
    with (
        start_job(workspace, "transfer", seed, architecture) as job,
        workspace.writing(job.results("black-box", architecture)) as folder,
    ):
        params, recorder = job.params, Recorder(job, folder)
        student = Student.load(job.models("students", architecture), job.device)
        source = params.black_box.source
        defences = params.all_defences if architecture == source or source not in params.black_box.students else []
        systems = [system for defence in (NONE, *defences) for system in load_systems(job, defence)]
        victims = [(system.pad, system.verifier) for system in systems]
        rows = spoof_rows(job.corpus, "eval", params.evaluation.spoofs)
        for attack in params.attacks:
            if attack == "ganba":
                epsilon, perturb, settings = None, by_generator(student.generator), {"beta": params.ganba.beta}
            else:
                section = getattr(params, attack)
                epsilon, settings = section.epsilon, {"epsilon": section.epsilon, "steps": section.iterations}
                perturb = by_gradient(GRADIENT_ATTACKS[attack](epsilon, section.iterations), student.pad)
            name = f"{attack} from {architecture}"
            job.trainer(name).seeded()
            for system, changed in zip(
                systems, attack_rows(perturb, victims, job.corpus, rows, job.device, name), strict=True
            ):
                labels = replace(
                    system.labels, threat="black-box", attack=attack, epsilon=epsilon, student=architecture
                )
                recorder.add(labels, system.tandem, changed, settings)
