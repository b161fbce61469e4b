"""Spoofs from neural models: toy ones from folders, and the real ones that the speech profile names."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, SpeechT5HifiGan

from ganba.audio.decode import decode
from ganba.audio.files import audio_below
from ganba.corpus.corpus import Corpus
from ganba.errors import InputError
from ganba.hub import model_file
from ganba.pipeline.create import profile_params, write_yaml
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import check_params
from ganba.simulate.analysis import track_pitch
from ganba.simulate.frames import frame_power
from ganba.simulate.neural.copies import REMAKES, Copier
from ganba.simulate.neural.piper import PiperVoice
from ganba.simulate.neural.sentences import sentence
from ganba.stages import ingest, simulate, synthesise
from tests.team_models import write_encoder, write_piper_voice

CODEC = {"hidden_size": 8, "num_filters": 2, "codebook_size": 16, "codebook_dim": 8}
TOYS = {
    "mimi": CODEC
    | {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 8}
    | {"vector_quantization_hidden_dimension": 8, "upsample_groups": 8, "num_quantizers": 8},
    "encodec": CODEC,
    "dac": {"encoder_hidden_size": 2, "decoder_hidden_size": 16, "codebook_size": 16},
    "speecht5_hifigan": {"upsample_initial_channel": 16, "initializer_range": 0.2},
}
DEFAULTS = check_params(profile_params("speech", "LA", None, None)).neural


def write_toy(folder, kind):
    torch.manual_seed(0)
    build = SpeechT5HifiGan if kind == "speecht5_hifigan" else AutoModel.from_config
    build(AutoConfig.for_model(kind, **TOYS[kind])).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", REMAKES)
@pytest.mark.parametrize("samples", [8000, 12345])
def test_every_kind_of_model_makes_a_copy_of_the_same_length(tmp_path, talker_folder, kind, samples):
    clip = decode(audio_below(talker_folder)[0])[:samples]
    copy = Copier(write_toy(tmp_path, kind), None)(clip, np.random.default_rng(0))
    assert copy.shape == clip.shape and np.isfinite(copy).all() and np.ptp(copy) > 0


def test_a_model_that_makes_no_audio_is_refused(tmp_path):
    write_encoder(tmp_path)
    with pytest.raises(InputError, match=r"is a wav2vec2 model\. Choose among mimi"):
        Copier(str(tmp_path), None)
    with pytest.raises(InputError, match="not a Piper voice"):
        PiperVoice(tmp_path / "model.safetensors", tmp_path / "config.json", 1)


def test_mimis_copy_keeps_the_rhythm_and_the_pitch(real_data):
    clip = decode(audio_below(real_data / "speech/talkers")[0])[:32_000]
    copy = Copier(DEFAULTS["mimi"].model, DEFAULTS["mimi"].revision)(clip, np.random.default_rng(0))
    assert np.corrcoef(*(np.log(frame_power(each)) for each in (clip, copy)))[0, 1] > 0.95
    before, after = (np.median((pitch := track_pitch(each)).hertz[pitch.voiced]) for each in (clip, copy))
    assert after == pytest.approx(before, rel=0.05)


def test_a_real_voice_knows_every_phoneme_and_repeats_itself_from_a_seed(real_data):
    source = DEFAULTS["piper"]
    files = [model_file(source.model, source.revision, source.voices[1] + suffix) for suffix in ("", ".json")]
    first, again = (PiperVoice(*files, seed=1).speak(24_000, np.random.default_rng(0)) for _ in range(2))
    assert len(first) == 24_000 and np.array_equal(first, again)
    assert 0.3 < track_pitch(first.astype(np.float32)).voiced.mean() < 0.9
    assert set(sentence(50_000, np.random.default_rng(0))) <= set(PiperVoice(*files, seed=1).phoneme_ids)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, talker_folder):
    """Each toy voice is a tone of its own."""
    root = tmp_path_factory.mktemp("neural")
    (root / ".ganba").mkdir()
    for hertz in (500, 2000):
        write_piper_voice(root / "voices" / f"{hertz}.onnx", hertz)
    changes = [
        "simulation={enrolment_clips: 1, spoofs_per_clip: 1}",
        f"neural.mimi={{model: {write_toy(root / 'codec', 'mimi')}, revision: null, share: 0.5}}",
        "neural.piper={model: voices, revision: null, share: 1.0, voices: [500.onnx, 2000.onnx]}",
    ]
    write_yaml(profile_params("speech", "LA", talker_folder, None, changes=changes), root / "params.yaml")
    simulate.run(workspace := Workspace(root))
    for name in ("mimi", "piper"):
        synthesise.run(workspace, name)
    ingest.run(workspace, "corpus")
    return Corpus(workspace.data("corpus"))


def test_a_copy_stays_with_its_speaker_and_claims_them(corpus):
    row_of = {name: row for row, name in enumerate(corpus.names)}
    copies = np.flatnonzero(corpus.attacks == "mimi")
    originals = [row_of[name.removesuffix("_mimi")] for name in corpus.names[copies]]
    assert corpus.is_bonafide[originals].all() and not corpus.is_enrolment[originals].any()
    assert 0.25 < len(copies) / np.sum(corpus.is_bonafide & ~corpus.is_enrolment) < 0.75
    for column in (corpus.speakers, corpus.splits, corpus.audio.lengths):
        np.testing.assert_array_equal(column[copies], column[originals])
    for split in ("dev", "eval"):
        trials = corpus.trials(split)
        tried = np.isin(trials.rows, copies)
        assert set(trials.rows[tried]) == set(copies[corpus.splits[copies] == split])
        assert set(trials.keys[tried]) <= {"spoof"}
        np.testing.assert_array_equal(trials.model_speakers[trials.models[tried]], corpus.speakers[trials.rows[tried]])


def test_text_to_speech_is_in_no_trial_and_its_last_voice_in_eval_alone(corpus):
    spoken = np.flatnonzero(corpus.attacks == "piper")
    assert corpus.is_pad_only[spoken].all() and set(corpus.speakers[spoken]) == {""}
    is_last = np.array([np.abs(np.fft.rfft(corpus.audio[row][:16_000], 16_000)).argmax() > 1000 for row in spoken])
    assert set(corpus.splits[spoken[is_last]]) == {"eval"}
    assert set(corpus.splits[spoken[~is_last]]) >= {"train", "dev"}


@pytest.mark.parametrize(
    ("profile", "scenario", "options", "pads", "neural"),
    [
        ("demo", "LA", {}, ["lcnn"], []),
        ("speech", "LA", {}, ["lcnn", "wav2vec2"], ["mimi", "piper"]),
        ("speech", "PA", {}, ["lcnn", "wav2vec2"], []),
        ("speech", "LA", {"pad": "ours:load"}, ["ours"], ["mimi", "piper"]),
        ("speech", "LA", {"changes": ["pads=[senet50]"]}, ["senet50"], ["mimi", "piper"]),
        ("asvspoof2019", "LA", {}, ["lcnn", "resnet34", "senet50", "wav2vec2"], []),
    ],
)
def test_what_each_profile_downloads(tmp_path, profile, scenario, options, pads, neural):
    folder = None if profile == "demo" else tmp_path
    params = check_params(profile_params(profile, scenario, folder, folder, **options))
    assert (params.pads, params.beside, params.neural_spoofs) == (pads, [p for p in pads if p == "wav2vec2"], neural)
