"""The networks that `params.yaml` names. They are checked apart from `Params`, as their register imports torch."""

from ganba.errors import InputError
from ganba.models.pad.detector import NETWORKS
from ganba.pipeline.params import Params


def check_networks(params: Params) -> None:
    named = {
        "pads": params.pads,
        "black_box.students": params.black_box.students,
        "black_box.source": [params.black_box.source],
        "robust.network": [params.robust.network],
    }
    for key, names in named.items():
        if unknown := [name for name in names if name not in NETWORKS]:
            raise InputError(f"params.yaml: {key} names {unknown[0]!r}. Choose among {', '.join(NETWORKS)}.")
