"""MLflow stores absolute artifact paths. This keeps them right when a workspace is moved, renamed or copied."""

import sqlite3
from contextlib import closing
from pathlib import Path

COLUMNS = {"experiments": "artifact_location", "runs": "artifact_uri", "model_versions": "storage_location"}


def follow_move(database: Path, artifacts: Path) -> None:
    if not database.is_file():
        return
    here = artifacts.as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchone():
            return
        query = "SELECT DISTINCT artifact_location AS place FROM experiments WHERE place LIKE ? AND place != ?"
        for (before,) in connection.execute(query, (f"file:%/{artifacts.name}", here)).fetchall():
            for table, column in COLUMNS.items():
                connection.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:before) + 1) "
                    f"WHERE substr({column}, 1, length(:before)) = :before",
                    {"here": here, "before": before},
                )
