"""Refuse bad parameters, folders and models, and fingerprint what the other stages start from."""

from dataclasses import replace
from pathlib import Path

from ganba.pipeline.fingerprints import code_digest, digest, folder_digest, stage_names
from ganba.pipeline.inputs import check_corpus, encoder_folder, labelled_digest, model_folder, own_folders
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import Params


def run(workspace: Workspace) -> None:
    params, notes = workspace.params, workspace.home / ".ganba" / "checked"
    workspace.link_commands()
    found = dict.fromkeys(["corpus", "background", "asv", *(f"pads/{name}" for name in params.pads)], "")
    found |= {f"code/{stage}": code_digest(stage) for stage in stage_names()}
    found |= {part: folder_digest(folder, notes) for part, folder in own_folders(params, workspace.root).items()}
    found |= {"labelled/corpus": labelled_digest(params, workspace.root, notes), "labelled/background": ""}
    found |= _own_models(params) if params.own.pads or params.own.asv else {}
    for name in filter(params.pretrained.__contains__, params.pads):
        settings = params.pretrained[name]
        if encoder := encoder_folder(params, name):
            settings = replace(settings, encoder=folder_digest(encoder, notes))
        found[f"pads/{name}"] = digest(settings, params.scenario)
    for name in params.neural_spoofs:
        source = params.neural[name]
        if weights := model_folder(params, f"neural.{name}.model", source.model, source.revision):
            source = source.model_copy(update={"model": folder_digest(weights, notes)})
        found[f"neural/{name}"] = digest(source)
    # `ingest` depends on this folder even where no source writes to it.
    workspace.data("neural").mkdir(parents=True, exist_ok=True)
    # The rest takes seconds, and this stage runs every time.
    passed = notes / digest(found, params)
    if not passed.exists():
        from ganba.pipeline.own_models import check_networks

        check_corpus(params, workspace.root)
        check_networks(params)
        notes.mkdir(parents=True, exist_ok=True)
        passed.touch()
    with workspace.writing(workspace.data("inputs")) as folder:
        for name, value in found.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(f"{value}\n", encoding="utf-8")


def _own_models(params: Params) -> dict[str, str]:
    from ganba.pipeline.own_models import new_detector, own_digest, own_embedder

    folder = Path(params.own.folder).resolve()
    found = {"asv": own_digest(own_embedder(params), folder)} if params.own.asv else {}
    own_pads = (name for name in params.pads if name in params.own.pads)
    return found | {f"pads/{name}": own_digest(new_detector(params, name), folder) for name in own_pads}
