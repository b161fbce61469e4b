"""What readers see in place of the identifiers in `results.csv`."""

from ganba.defences import DEFENCES
from ganba.evaluation.results import NONE, REFERENCE_DECIBELS, SEARCHED, Labels

_SYSTEMS = {
    "lcnn": "LCNN",
    "resnet34": "ResNet34",
    "senet50": "SENet50",
    "widecnn": "WideCNN",
    "pulsecnn": "PulseCNN",
    "plda": "PLDA",
    "bvector": "b-vector",
}
_ATTACKS = {NONE: "No attack", "fgsm": "FGSM", "pgd": "PGD", "ganba": "GANBA", "worst-case": "Audit's worst case"}
EXPLANATIONS = {
    "waveform-pgd": "Faint noise, shaped step by step for each clip. Its budget is a share of the clip's RMS.",
    "gain-pgd": "A small gain at each time and frequency, found step by step for each clip.",
    "gain-generator": "A network that is trained against this system, and then gives such gains for any clip.",
    "filter": "One filter, trained against this system, for every clip.",
    "padding": "Another person's genuine speech before, after or under the spoof.",
    "padding-own": "The same, with the victim's own speech.",
    "transfer": "Waveform PGD on another detector, which the attacker trained.",
    "query": "A random search that sees only the scores.",
    "half-pass": "Waveform PGD at the least budget that gets half of the spoofs past the PAD.",
    "unbounded": "Waveform PGD as loud as the clip. If even this fails, the gradients are masked.",
    "fgsm": "The paper's single gradient step on the spectrogram, of size ε in natural log power.",
    "pgd": "The paper's repeated gradient steps on the spectrogram, within ε in natural log power.",
    "generator": "The paper's generator on the spectrogram, with no bound but to keep the speaker.",
    "ganba": "The paper's generator on the spectrogram, trained with the paper's losses.",
    "worst-case": "For each clip, the worst of the attacks that are audio and within the reference budgets.",
}
HEADINGS = {
    "eer_pad": "PAD EER",
    "eer_asv": "ASV EER",
    "eer_asv_spoof": "ASV EER with spoofs",
    "eer_joint": "Joint EER",
    "min_tdcf_2019": "min t-DCF",
    "min_tdcf_2021": "min t-DCF (2021)",
    "min_tdcf_2019_organisers": "min t-DCF, organisers' ASV",
    "min_tdcf_2021_organisers": "min t-DCF (2021), organisers' ASV",
    "miss_pad": "PAD rejects bona fide",
    "false_accept_pad": "PAD accepts spoofs",
    "miss_tandem": "System rejects targets",
    "false_accept_impostor": "System accepts impostors",
    "false_accept_tandem": "System accepts spoofs",
    "false_accept_tandem_seen": "Of known methods",
    "false_accept_tandem_unseen": "Of unknown methods",
    "spoofs": "Spoofs",
    "signal_to_change": "Signal to change, dB",
    "asv_accepts_spoofs": "ASV accepts spoofs",
    "asv_accepts_originals": "ASV accepts their originals",
    "perturbation_rms": "Perturbation RMS",
    "speaker_cosine": "Speaker cosine",
    "eer_pad_dev": "PAD EER on dev",
    "eer_pad_seen": "Seen",
    "eer_pad_unseen": "Unseen",
    "eer_pad_female": "Female",
    "eer_pad_male": "Male",
    "dev_false_accept_tandem": "Dev spoofs accepted",
    "dev_worst_eer_pad": "Worst dev PAD EER",
    "queries": "Queries",
    "agreement": "Agreement",
    "agreement_on_accepts": "On accepts",
    "agreement_on_rejects": "On rejects",
}


def system(name: str) -> str:
    return "+".join(_SYSTEMS.get(part, part) for part in name.split("+"))


def attack(name: str) -> str:
    return _ATTACKS.get(name, name)


def defence(name: str) -> str:
    return DEFENCES[name].title if name in DEFENCES else "Undefended" if name == NONE else name


def parameter(name: str) -> str:
    return {"alpha": "α", "beta": "β", "epsilon": "ε"}.get(name, name)


def attack_of(labels: Labels) -> str:
    parts = [attack(labels.attack)]
    if labels.epsilon is not None:
        parts += [f"{labels.epsilon:.3g} dB" if labels.attack in REFERENCE_DECIBELS else f"ε = {labels.epsilon:.3g}"]
    parts += [SEARCHED] if labels.setting == SEARCHED else []
    return ", ".join(parts)


def defence_of(labels: Labels) -> str:
    """Only adversarial training comes in two versions. The white-box GANBA defences always use the search's α and β."""
    is_second = (
        labels.defence_setting == SEARCHED and labels.defence in DEFENCES and DEFENCES[labels.defence].gradient_attack
    )
    return defence(labels.defence) + (", searched ε" if is_second else "")


def detector_of(labels: Labels) -> str:
    return system(labels.pad) + ("" if labels.defence == NONE else f": {defence_of(labels)}")
