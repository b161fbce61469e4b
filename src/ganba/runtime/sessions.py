"""ONNX Runtime sessions on the chosen device."""

import sys
from contextlib import redirect_stdout

import onnxruntime

from ganba.errors import InputError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
DEVICES = ("auto", "cpu", "cuda")
_NO_CUDA = "Install onnxruntime-gpu in place of onnxruntime on a machine with an NVIDIA GPU, or use the device cpu"


def open_session(graph: bytes, device: str = "cpu", threads: int | None = None) -> onnxruntime.InferenceSession:
    """`threads` is the number that one call may use; by default, one for each core."""
    if device not in DEVICES:
        raise InputError(f"There is no device {device!r}. Choose one of {', '.join(DEVICES)}.")
    wants_cuda = device != "cpu" and CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not wants_cuda:
        raise InputError(f"The device cuda was asked for, but this onnxruntime has no CUDA provider. {_NO_CUDA}.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3
    # A memory plan is kept for every input shape, and every clip has a length of its own.
    options.enable_mem_pattern = False
    # Each graph has its own threads, and idle ones would spin on the cores that the next graph needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[str | tuple[str, dict[str, str]]] = [CPU]
    if wants_cuda:
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
        # TF32 would break parity, and a search for the best convolution would be repeated for every length.
        providers.insert(0, (CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}))
    # Its own fallback prints to standard output, and would hide a missing GPU.
    try:
        session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    except RuntimeError as error:
        if not wants_cuda:
            raise
        if device == "cuda":
            raise InputError(f"The device cuda did not start ({error}). {_NO_CUDA}.") from error
        return open_session(graph, "cpu", threads)
    if device == "cuda" and CUDA not in session.get_providers():
        raise InputError(f"The device cuda was asked for, but its libraries did not load. {_NO_CUDA}.")
    return session
