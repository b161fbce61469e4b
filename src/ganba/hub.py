"""Pretrained models, by their name on Hugging Face or from a folder. No code of a model's runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ganba.errors import InputError


def load_model(name: str, revision: str | None) -> Any:
    """A model of transformers, in float32 and eval mode."""
    import torch
    from transformers import AutoConfig, AutoModel, SpeechT5HifiGan, logging

    # It would report the heads that are left out on purpose.
    logging.set_verbosity_error()
    with _explained(name):
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        # AutoModel leaves this vocoder out.
        is_vocoder = AutoConfig.from_pretrained(name, **options).model_type == "speecht5_hifigan"
        kind: Any = SpeechT5HifiGan if is_vocoder else AutoModel
        return kind.from_pretrained(name, dtype=torch.float32, **options).eval()


def model_file(name: str, revision: str | None, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    with _explained(name):
        return Path(name, file) if Path(name).is_dir() else Path(hf_hub_download(name, file, revision=revision))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {name} cannot be loaded: {str(error).splitlines()[0]} Without a network, run "
            f"`hf download {name} --local-dir FOLDER` elsewhere, and give that folder in its place in params.yaml."
        ) from error
