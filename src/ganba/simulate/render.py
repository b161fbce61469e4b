"""Make the audio that the plan asks for. Every draw is seeded by what it is for, never by the order of the work."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from ganba.audio.bands import is_telephone, narrowed
from ganba.audio.write import write_audio
from ganba.simulate.analysis import Analysis
from ganba.simulate.conversion import learn_voice
from ganba.simulate.frames import Samples, hann
from ganba.simulate.methods import METHODS, Conversion
from ganba.simulate.plan import Member, Scenario, Utterance
from ganba.simulate.replay import replay
from ganba.simulate.rooms import draw_room, reverberate

VOICE_CLIPS = 8
LEVEL_DBFS = (-34, -26)
NOISE_BELOW_SPEECH_DB = (48, 58)
HIGHEST_PEAK = 0.95
FADE_SAMPLES = 160


def render_member(member: Member, folder: Path, scenario: Scenario, seed: int) -> None:
    render = _logical_access if scenario == "LA" else _physical_access
    for utterance, waveform in render(member, seed):
        finished = finish(waveform, utterance.source.load(), seeded(seed, "finish", utterance.name))
        write_audio(folder / f"{utterance.name}.flac", finished)


def finish(waveform: Samples, original: Samples, rng: np.random.Generator) -> Samples:
    """The last step for every class alike, so that offset, edges, level, band and digital silence tell nothing."""
    speech = waveform - waveform.mean()
    fade = hann(2 * FADE_SAMPLES)
    speech[:FADE_SAMPLES] *= fade[:FADE_SAMPLES]
    speech[-FADE_SAMPLES:] *= fade[FADE_SAMPLES:]
    noise = rng.standard_normal(len(speech), np.float32) * 10 ** (-rng.uniform(*NOISE_BELOW_SPEECH_DB) / 20)
    speech = speech / max(float(speech.std()), 1e-9) + noise
    if is_telephone(original):
        speech[:] = narrowed(speech)
    speech -= speech.mean()  # The fades bring a little offset back, and more where there is bass.
    return speech * min(10 ** (rng.uniform(*LEVEL_DBFS) / 20), HIGHEST_PEAK / float(np.abs(speech).max()))


def _logical_access(member: Member, seed: int) -> Iterator[tuple[Utterance, Samples]]:
    overheard = [utterance.source for utterance in member.utterances if utterance.role == "bonafide"][:VOICE_CLIPS]
    analyses = {source: Analysis(source.load()) for source in overheard}
    voice = learn_voice(list(analyses.values()))
    for source, utterances in groupby(member.utterances, key=lambda utterance: utterance.source):
        clip = analyses.pop(source, None) or Analysis(source.load())
        for utterance in utterances:
            method, rng = METHODS.get(utterance.method), seeded(seed, "spoof", utterance.name)
            if method is None:
                yield utterance, clip.waveform
            elif not isinstance(method, Conversion):
                yield utterance, method.make(clip, rng)
            else:
                yield utterance, method.make(Analysis((utterance.donor or source).load()), voice, rng)


def _physical_access(member: Member, seed: int) -> Iterator[tuple[Utterance, Samples]]:
    for source, (genuine, *spoofs) in groupby(member.utterances, key=lambda utterance: utterance.source):
        # A clip and its replays share a room that no other clip has, so that the room says nothing of the label.
        waveform, room = source.load(), draw_room(genuine.environment, seeded(seed, "room", genuine.name))
        yield genuine, reverberate(waveform, room.to_system)
        for spoof in spoofs:
            yield spoof, replay(waveform, room, spoof.method, seeded(seed, "spoof", spoof.name))


def seeded(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng([seed, *" ".join(map(str, purpose)).encode()])
