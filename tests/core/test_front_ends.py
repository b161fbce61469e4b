import kaldi_native_fbank as kaldi
import librosa
import numpy as np
import pytest
import torch
from torchaudio.functional import sliding_window_cmn

from ganba.features.asv_mfcc import AsvMfcc, remove_sliding_mean, voice_activity
from ganba.features.augment import add_noise
from ganba.features.batches import HeldClips, batches, load_batch
from ganba.features.conditions import WARPS, varied
from ganba.features.frames import POWER_FLOOR
from ganba.features.spectrogram import log_spectrogram, overlap_add

CPU = torch.device("cpu")


def kaldi_frames(options, computer, waveform, pre_emphasis):
    frame = options.frame_opts
    frame.dither, frame.preemph_coeff, frame.remove_dc_offset, frame.window_type = 0, pre_emphasis, False, "hann"
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.high_freq = 30, 20, 7600
    options.use_energy = False
    online = computer(options)
    online.accept_waveform(16000, (waveform * 32768).tolist())
    online.input_finished()
    return np.stack([online.get_frame(i) for i in range(online.num_frames_ready)])


def test_the_spectrogram_is_librosas(speech):
    # librosa centres the 400-sample window in its 512-sample frame.
    padded = np.pad(speech[0].double().numpy(), 56)
    power = np.abs(librosa.stft(padded, n_fft=512, hop_length=160, win_length=400, center=False)).T[:, :256] ** 2
    np.testing.assert_allclose(log_spectrogram(speech[0][None])[0], np.log(power.clip(POWER_FLOOR)), atol=0.02)


def test_silence_sits_on_the_floor():
    np.testing.assert_allclose(log_spectrogram(torch.zeros(1, 1000)), np.log(POWER_FLOOR), rtol=1e-6)


def test_mel_energies_are_kaldis(speech):
    cosine = torch.cos(2 * torch.pi * torch.arange(256) / 512)
    without_emphasis = log_spectrogram(speech[0][None])[0].exp() / (1 + 0.97**2 - 2 * 0.97 * cosine)
    expected = kaldi_frames(kaldi.FbankOptions(), kaldi.OnlineFbank, speech[0], pre_emphasis=0)
    np.testing.assert_allclose((without_emphasis @ AsvMfcc().mel).log(), expected, atol=0.01)


def test_the_dct_and_lifter_are_kaldis(speech):
    options = kaldi.MfccOptions()
    options.num_ceps = 24
    log_mel = kaldi_frames(kaldi.FbankOptions(), kaldi.OnlineFbank, speech[0], 0.97)
    expected = kaldi_frames(options, kaldi.OnlineMfcc, speech[0], 0.97)
    np.testing.assert_allclose(torch.from_numpy(log_mel) @ AsvMfcc().dct, expected, atol=0.002)


def test_whole_cepstra_follow_kaldis_though_pre_emphasis_comes_after_the_window(speech):
    options = kaldi.MfccOptions()
    options.num_ceps = 24
    expected = kaldi_frames(options, kaldi.OnlineMfcc, speech[0], 0.97)
    ours = AsvMfcc()(log_spectrogram(speech[0][None]))[0].numpy()
    assert np.sqrt(np.mean((ours - expected) ** 2)) < 0.05 * expected.std()


@pytest.mark.parametrize("frames", [1, 150, 300, 301, 777])
def test_mean_removal_is_kaldis_whatever_the_padding(frames):
    cepstra = torch.randn(1, 800, 24, generator=torch.Generator().manual_seed(frames)) * 10 + 50
    expected = sliding_window_cmn(cepstra[:, :frames], cmn_window=300, center=True)
    ours = remove_sliding_mean(cepstra, torch.tensor([frames]))[:, :frames]
    np.testing.assert_allclose(ours, expected, atol=1e-3)


def test_voice_activity_follows_kaldis_rule(speech):
    waveform = torch.cat([torch.zeros(8000), speech[0]])
    cepstra = AsvMfcc()(log_spectrogram(waveform[None]))
    energy = cepstra[0, :, 0].numpy() / np.sqrt(30)
    loud = energy > 5.5 + 0.5 * energy.mean()
    expected = [loud[max(0, t - 2) : t + 3].mean() >= 0.12 for t in range(len(loud))]
    assert voice_activity(cepstra, torch.tensor([len(loud)]))[0].bool().tolist() == expected
    assert not any(expected[:40]) and any(expected)


def test_a_clips_scores_do_not_depend_on_its_batch(speech, pad, verifier):
    held = HeldClips([clip.numpy() for clip in [*speech, speech[0][:3300]]])
    rows = np.arange(len(held.lengths))
    together = load_batch(held, rows, CPU)
    for function in (pad.score, verifier.embed):
        alone = torch.cat([function(load_batch(held, rows[[i]], CPU)) for i in rows])
        np.testing.assert_allclose(function(together), alone, atol=1e-4)


def test_batches_hold_every_row_once(rng):
    held = HeldClips([np.zeros(length, np.int16) for length in rng.integers(3200, 400_000, 30)])
    seen = np.concatenate([positions for positions, _ in batches(held, np.arange(30), CPU, "")])
    assert sorted(seen) == list(range(30))


def test_noise_is_added_at_the_ratio_asked_for(rng):
    clean = torch.randn(3, 5000) * torch.tensor([[1.0], [0.1], [0.01]])
    noise = add_noise(clean, rng, (30, 30)) - clean
    np.testing.assert_allclose(20 * (clean.norm(dim=1) / noise.norm(dim=1)).log10(), 30, atol=0.01)


@pytest.mark.parametrize("warp", WARPS)
def test_a_warp_moves_a_partial_and_a_telephone_removes_the_top(warp, rng):
    power = torch.full((32, 20, 256), 1e-3).index_fill(2, torch.tensor([60, 200]), 1e3)
    wide, narrow = (varied(power, np.full(32, warp), rng, 0.5, share).mean((0, 1)) for share in (0, 1))
    assert wide[:128].argmax() == pytest.approx(60 * warp, abs=1)
    assert narrow[150:].max() < wide[150:].max() - 15


def test_overlap_add_is_torchs_fold():
    frames = torch.randn(2, 7, 400)
    expected = torch.nn.functional.fold(frames.transpose(1, 2), (1, 1400), (1, 400), stride=(1, 160))[:, 0, 0]
    torch.testing.assert_close(overlap_add(frames, 1400), expected)
