"""Each defence as a value: what it needs, what it trains against and how its threshold is set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defence:
    title: str
    # Its examples are made on a black-box attacker's student, and not on the PAD itself.
    needs_student: bool = False
    # The gradient attack that makes its examples, whose ε can be searched. Without one, a generator makes them.
    gradient_attack: str | None = None
    # Its generator learns in turn with the PAD, as in GANBA.
    trains_generator: bool = False
    # It trains with the search's α and β, and may train the ASV too.
    needs_search: bool = False
    # It trains `robust.network` against attacks that are made afresh at every step.
    is_adaptive: bool = False
    # Its threshold rises towards the boundary that training put between bona fide speech and attacked spoofs.
    strict_threshold: bool = False

    @property
    def listed_in(self) -> str:
        """Its list in `params.yaml`."""
        return "black_box.defences" if self.needs_student else "adaptive_defences" if self.is_adaptive else "defences"


DEFENCES = {
    "ganba": Defence("PAD from GANBA", trains_generator=True, needs_search=True),
    "adv-fgsm": Defence("Trained on FGSM", needs_student=True, gradient_attack="fgsm"),
    "adv-pgd": Defence("Trained on PGD", needs_student=True, gradient_attack="pgd"),
    "adv-ganba": Defence("Trained on GANBA", needs_student=True),
    "ganba-black-box": Defence("PAD from black-box GANBA", needs_student=True, trains_generator=True),
    "ganba-robust": Defence("Robust GANBA", trains_generator=True, is_adaptive=True, strict_threshold=True),
}
