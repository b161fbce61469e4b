"""Small models as another team might write them. Nothing here knows of ganba."""

import json

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn


def log_bands(waveform):
    spectrum = torch.stft(waveform, 256, 256, window=torch.hann_window(256), center=False, return_complex=True)
    return (spectrum.abs().square().clamp(min=1e-6).log() / 5 + 1).transpose(1, 2)


class FixedDetector(nn.Module):
    """Like AASIST: raw samples, one length, and a layer that it never calls. Its front end is frozen."""

    window_samples = 8000

    def __init__(self):
        super().__init__()
        self.front = nn.Sequential(nn.Conv1d(1, 8, 64, 32), nn.BatchNorm1d(8)).requires_grad_(False)
        self.unused = nn.Linear(2, 2)
        self.head = nn.Sequential(nn.BatchNorm1d(8), nn.Flatten(), nn.Linear(8 * 249, 1))

    def forward(self, waveform):
        return self.head((self.front(20 * waveform[:, None]).square() + 0.01).log())


class RecurrentDetector(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.head = nn.GRU(129, 8, batch_first=True), nn.Linear(8, 1)

    def forward(self, waveform):
        return 10 * self.head(self.gru(log_bands(waveform))[0].mean(1))[:, 0]


class RecurrentSpeaker(nn.Module):
    """It divides by the level, so silence gives NaN."""

    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(129, 12, batch_first=True)

    def forward(self, waveform):
        return self.lstm(log_bands(waveform / waveform.square().mean(1, keepdim=True).sqrt() / 20))[0].mean(1)


def write_fbank_speaker(path, batch="B", opset=14):
    """WeSpeaker's ports: `feats` [B, T, 80] to `embs`. It embeds the spread of each band."""
    weights = np.random.default_rng(0).normal(size=(80, 12)).astype(np.float32)
    nodes = [
        helper.make_node("Abs", ["feats"], ["size"]),
        helper.make_node("ReduceMean", ["size"], ["spread"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["spread", "weights"], ["embs"]),
    ]
    inputs = [helper.make_tensor_value_info("feats", TensorProto.FLOAT, [batch, "T", 80])]
    outputs = [helper.make_tensor_value_info("embs", TensorProto.FLOAT, [batch, 12])]
    graph = helper.make_graph(
        nodes, "speaker", inputs, outputs, [numpy_helper.from_array(weights - weights.mean(0), "weights")]
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8), path)
    return weights - weights.mean(0)


def write_encoder(folder, family="wav2vec2"):
    """A pretrained model's folder, at toy size and with random weights."""
    from transformers import AutoConfig, AutoModel

    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
    sizes |= {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}
    if family == "whisper":
        sizes = {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
        sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "max_source_positions": 50}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(family, **sizes)).eval()
    model.save_pretrained(folder)
    return model


def write_piper_voice(path, hertz):
    """Piper's ports and files. It says a tone, for 50 ms a phoneme."""
    tone = np.sin(2 * np.pi * hertz * np.arange(400) / 16_000).astype(np.float32)[None]
    nodes = [
        helper.make_node("Concat", ["one", "input_lengths"], ["repeats"], axis=0),
        helper.make_node("Tile", ["tone", "repeats"], ["output"]),
    ]
    ports = (("input", TensorProto.INT64, [1, "n"]), ("input_lengths", TensorProto.INT64, [1]))
    inputs = [helper.make_tensor_value_info(*port) for port in (*ports, ("scales", TensorProto.FLOAT, [3]))]
    outputs = [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)]
    constants = [numpy_helper.from_array(np.array([1]), "one"), numpy_helper.from_array(tone, "tone")]
    graph = helper.make_graph(nodes, "voice", inputs, outputs, constants)
    path.parent.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8), path)
    ids = {chr(code): [code] for code in range(32, 720)}
    described = {"phoneme_id_map": ids, "audio": {"sample_rate": 16_000}, "num_speakers": 1}
    path.with_suffix(".onnx.json").write_text(json.dumps(described))
