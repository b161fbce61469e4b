"""Rewrite the code dependencies in dvc.yaml from what each stage imports. `make pipeline` runs this."""

import re
import textwrap
from pathlib import Path

import grimp

ROOT = Path(__file__).resolve().parents[1]
# These carry parameters, messages and logs. They do not shape any stage's output.
NEUTRAL = ("cli", "errors", "progress", "settings", "pipeline.provenance", "tracking.runs", "tracking.store")
NEUTRAL += ("tracking.figures", "tracking.relocation", "pipeline.model_files", "atomic")
NEUTRAL += ("pipeline.layout", "pipeline.params", "pipeline.inputs", "pipeline.networks")
STAGE = re.compile(r"(ganba stage (?:--shared )?(\w+).*?\n( +)deps: \[)(.*?)(\]\n)", re.DOTALL)


def stage_code(graph: grimp.ImportGraph, stage: str) -> list[str]:
    """The files that a stage imports, with a package's folder standing for all of its files."""
    module = f"ganba.pipeline.stages.{stage}"
    used = {name for name in graph.find_upstream_modules(module) | {module} if not graph.find_children(name)}
    paths = set()
    for name in used:
        package = ".".join(name.split(".")[:2])
        members = {member for member in graph.find_descendants(package) if not graph.find_children(member)}
        is_whole = members and members <= used
        paths.add(f"src/{package.replace('.', '/')}" if is_whole else f"src/{name.replace('.', '/')}.py")
    return sorted(paths)


def updated_pipeline() -> str:
    graph = grimp.build_graph("ganba", exclude_type_checking_imports=True, cache_dir=None)
    for name in NEUTRAL:
        for module in [f"ganba.{name}", *graph.find_descendants(f"ganba.{name}")]:
            graph.remove_module(module)
    # The package's root only holds a constant and lazy shortcuts.
    for imported in graph.find_modules_directly_imported_by("ganba"):
        graph.remove_import(importer="ganba", imported=imported)

    def rewrite(match: re.Match[str]) -> str:
        head, stage, indent, entries, tail = match.groups()
        data = [entry for entry in re.split(r",\s+", entries) if not entry.startswith("src/")]
        text = ", ".join([*data, *stage_code(graph, stage)])
        lines = textwrap.wrap(text, 108, break_long_words=False, break_on_hyphens=False)
        return head + f"\n{indent}  ".join(lines) + tail

    return STAGE.sub(rewrite, (ROOT / "dvc.yaml").read_text(encoding="utf-8"))


if __name__ == "__main__":
    (ROOT / "dvc.yaml").write_text(updated_pipeline(), encoding="utf-8")
