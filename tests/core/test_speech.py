"""What the PAD and the ASV are given of a clip, and the two networks that are built for users' audio."""

import numpy as np
import pytest
import torch
from scipy import signal

from ganba.audio.bands import is_telephone, narrowed
from ganba.audio.pcm import to_int16
from ganba.audio.telephone import LINES, over_line
from ganba.features.batches import HeldClips, load_batch
from ganba.features.clips import Audio, Reshaped
from ganba.features.speech import kept_first
from ganba.models.asv.embedder import CompactXVector
from ganba.models.asv.plda import Plda
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.models.pad.pulses import PRE_EMPHASIS


def faint(clip, samples):
    return torch.randn(samples, generator=torch.Generator().manual_seed(0)) * clip.std() / 100


HARMLESS = {
    "pauses": lambda clip: torch.cat([faint(clip, 80_000), clip, faint(clip, 80_000)]),
    "offset": lambda clip: clip + 0.02,
    "quiet": lambda clip: clip / 30,
    "a click in a pause": lambda clip: torch.cat([clip / 10, torch.zeros(8000), torch.ones(1), torch.zeros(8000)]),
}


@pytest.mark.parametrize("change", HARMLESS.values(), ids=HARMLESS)
def test_the_same_speech_is_found_whatever_surrounds_it(change, speech):
    for clip in speech:
        before, after = (Audio(waveform[None]).speech for waveform in (clip, change(clip)))
        # It may gain the 0.1 s on either side that the clip's own ends cut off.
        assert -800 <= after.samples - before.samples <= 4000
        assert after.waveform.norm().item() == pytest.approx(before.waveform.norm().item(), rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_kept_frames_come_first_as_a_stable_sort_puts_them(seed):
    kept = torch.rand(3, 50, generator=torch.Generator().manual_seed(seed)) < seed / 4
    assert torch.equal(kept_first(kept), (~kept).long().argsort(stable=True))


def test_gains_on_a_spectrogram_follow_their_frames(speech):
    audio = Audio(HARMLESS["pauses"](speech[0])[None])
    levelled = Reshaped(audio, -audio.spectrogram.features).speech.spectrogram.features
    assert levelled.shape[1] < 0.6 * audio.spectrogram.features.shape[1]
    # All that is left is the one gain of the level, but in the frames that a cut runs through.
    assert (levelled - levelled.median()).abs().median() < 0.01


def test_a_model_that_comes_after_the_speech_was_found_still_has_gradients(speech, pad):
    audio = Audio(speech[0][None].clone().requires_grad_())
    assert audio.speech.waveform.requires_grad and not audio.is_telephone and pad.score(audio).requires_grad


@torch.no_grad()
def test_a_clip_gives_the_same_alone_and_in_a_padded_batch(speech):
    torch.manual_seed(0)
    pad, asv = build_detector(PadSpec("pulsecnn", 64, speech_only=True)).eval(), CompactXVector(16).eval()
    held = HeldClips([HARMLESS["pauses"](speech[0]).numpy(), *(clip.numpy() for clip in speech[1:4])])
    for function in (pad.score, asv):
        alone = torch.cat([function(Audio(torch.tensor(held[row])[None])) for row in range(4)])
        np.testing.assert_allclose(function(load_batch(held, np.arange(4), torch.device("cpu"))), alone, atol=1e-4)


def test_the_pulse_detector_sees_scipys_short_time_spectrum(speech):
    pad, seen, window = build_detector(PadSpec("pulsecnn", 64, floor_decibels=25)).eval(), [], speech[0][8000:18480]
    pad.body.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, :, 0].numpy()))
    pad(window[None])
    emphasised = signal.lfilter([1, -PRE_EMPHASIS], 1, window)
    power = signal.spectrogram(emphasised, window="hann", nperseg=64, noverlap=48, detrend=False)[2][:32]
    expected = np.log1p(power / power.mean() * 10**2.5)
    # Its lowest two bands are also deaf to an offset.
    assert np.corrcoef(seen[0][2:].ravel(), expected[2:].ravel())[0, 1] > 0.999


def test_normalised_scores_count_deviations_above_each_sides_nearest_in_the_cohort():
    torch.manual_seed(0)
    plda, (first, second), cohort = Plda(6), torch.randn(2, 5, 6), torch.randn(200, 6)
    plda.between.uniform_(0.1, 3)
    raw, nearest = plda(first, second), [plda(side[:, None], cohort).topk(20).values for side in (first, second)]
    plda.cohort = cohort
    expected = sum((raw - top.mean(1)) / top.std(1, correction=0) for top in nearest) / 2
    torch.testing.assert_close(plda(first, second), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("codec", LINES)
def test_a_line_keeps_the_speech_and_loses_the_top(codec, speech):
    clip = to_int16(speech[1].numpy())
    call = over_line(clip, codec)
    assert len(call) == len(clip) and not is_telephone(clip)
    assert is_telephone(call) and Audio(torch.tensor(call / 32768).float()[None]).is_telephone
    contours = [
        np.sqrt(np.square(each[:32_000].reshape(-1, 800), dtype=float).mean(1)) for each in (narrowed(clip), call)
    ]
    assert np.corrcoef(*contours)[0, 1] > 0.9


def test_packets_are_lost_as_often_as_was_asked():
    noise = np.random.default_rng(0).normal(0, 3000, 320_000).astype(np.int16)
    change = (over_line(noise, "a-law", 0.1) - over_line(noise, "a-law").astype(float)).reshape(-1, 320)
    assert np.mean(change.std(1) > 1500) == pytest.approx(0.1, abs=0.03)
