"""What makes a registered version the same model as a bundle on disk. This does not import MLflow, which is slow."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import ganba
from ganba.errors import InputError
from ganba.runtime.manifest import MANIFEST, Manifest, checksum
from ganba.tracking.store import CANDIDATE, DATABASE, MODEL_NAME, PRODUCTION, is_embedded, store_root

# Among the artifacts of a version's run.
MODEL_FOLDER = "model"
# A version carries the code that serves it.
SERVING_CODE = ("__init__.py", "errors.py", "audio/*.py", "runtime/*.py", "tracking/pyfunc*.py")
_TAGS_BY_ALIAS = """
    SELECT version, artifact_uri, key, value FROM registered_model_aliases
    JOIN model_versions USING (name, version) JOIN model_version_tags USING (name, version)
    JOIN runs ON run_uuid = run_id WHERE model_versions.name = ? AND alias = ?
"""


def identity_tags(manifest: Manifest) -> dict[str, str]:
    package = Path(ganba.__file__).parent
    code = b"".join(file.read_bytes() for pattern in SERVING_CODE for file in sorted(package.glob(pattern)))
    return {"bundle": manifest.id, "serving_code": checksum(code)[:16]}


def embedded_candidate(root: Path, manifest: Manifest, with_production: bool) -> int | None:
    """The candidate's number, if a look into the workspace's own store shows that it is this bundle, and whole."""
    if not is_embedded(root):
        return None
    try:
        with closing(sqlite3.connect(f"{(store_root(root) / DATABASE).as_uri()}?mode=ro", uri=True)) as connection:
            rows = connection.execute(_TAGS_BY_ALIAS, (MODEL_NAME, CANDIDATE)).fetchall()
            if with_production and not connection.execute(_TAGS_BY_ALIAS, (MODEL_NAME, PRODUCTION)).fetchone():
                return None
        if not identity_tags(manifest).items() <= {(key, value) for *_, key, value in rows}:
            return None
        version, location, *_ = rows[0]
        stored = next(Path(url2pathname(urlparse(location).path)).glob(f"{MODEL_FOLDER}/artifacts/*/{MANIFEST}"))
        manifest.read_files(stored.parent)
    except (sqlite3.Error, StopIteration, InputError):
        return None
    return version
