"""One spoof before and after each reference attack on the exported model, to hear and to see."""

from ganba.audio.decode import decode
from ganba.evaluation.results import BEFORE, PADDING, REFERENCE_ATTACKS, step_name
from ganba.report import names
from ganba.report.blocks import Blocks, Paragraph, Picture, Sound
from ganba.report.charts import sound_chart
from ganba.report.evidence import Evidence


def listening(evidence: Evidence) -> Blocks:
    sounds, is_open = evidence.sounds, evidence.params.report.bonafide_audio
    attacks = {
        name: sounds[step_name(name, budget)]
        for name, budget in REFERENCE_ATTACKS
        if step_name(name, budget) in sounds and (is_open or name != PADDING)
    }
    if not attacks:
        return
    yield Paragraph(
        "One eval spoof, and what each reference attack on the exported model made of it, whether or not that passed."
        + ("" if is_open else " Padding holds genuine speech, so it is here only if report.bonafide_audio is true.")
    )
    yield Sound("The spoof, before any attack.", sounds[BEFORE])
    for name, flac in attacks.items():
        yield Sound(f"After {name}: {names.EXPLANATIONS[name]}", flac)
    changed = {name: decode(flac) for name, flac in attacks.items() if name != PADDING}
    yield Picture(
        "audit-sounds",
        "The same clips, and what each attack added. Colour is power in decibels, on one scale throughout.",
        sound_chart(decode(sounds[BEFORE]), changed),
    )
