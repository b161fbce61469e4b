"""Where networks run, and in which precision."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

import torch

from ganba.errors import InputError

DEVICE_FILES = Path("/dev")
SETS_WITHOUT_BFLOAT16 = ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE", "AVX512_CORE_VNNI")


def pick_device() -> torch.device:
    """This process's GPU if there is one, else the CPU."""
    if not torch.cuda.is_available():
        _refuse_idle_card()
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    torch.cuda.set_device(device)
    # Outside `mixed_precision`, scores are true float32, which cuDNN would otherwise round to TF32.
    torch.backends.cudnn.allow_tf32 = False
    return device


def _refuse_idle_card() -> None:
    """Work that was meant for a GPU would take weeks here, without a word."""
    if "CUDA_VISIBLE_DEVICES" in os.environ or not any(DEVICE_FILES.glob("nvidia[0-9]*")):
        return
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"This machine has an NVIDIA card that torch {torch.__version__} cannot use: {error}\nInstall a build of "
            'torch that fits the driver, or a newer driver. To use the CPU, set CUDA_VISIBLE_DEVICES="".'
        ) from error


def describe_device(device: torch.device) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{torch.get_num_threads()} CPU thread(s)"
    return f"{name}, {'with' if has_bfloat16(device) else 'without'} bfloat16"


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in SETS_WITHOUT_BFLOAT16
    return torch.cpu._is_avx512_bf16_supported() and not is_capped


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device), cache_enabled=False)
