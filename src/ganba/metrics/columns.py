"""The columns of a score file or a protocol, by role: from its header, or else from its layout."""

from ganba.metrics.cells import NO_ATTACK
from ganba.metrics.choices import SAMPLE_ROWS, Choice, holds_measurements
from ganba.metrics.headings import KEY_ROLES, SCORE_ROLES, from_commented_header, from_header, roles_by_heading
from ganba.metrics.layouts import best_layout, roles_by_layout
from ganba.tables import Table


def find_columns(table: Table, score: Choice, label: Choice) -> tuple[Table, dict[str, list[str]]]:
    """The table without its header, and its columns by role. A column of dashes counts as absent."""
    if header := from_header(table, score, label):
        table, roles = header.after(0), roles_by_heading(header, score, label)
    elif commented := from_commented_header(table, score, label):
        roles = _completed_by_layout(table, roles_by_heading(commented, score, label))
    else:
        table, roles = roles_by_layout(table, score, label)
    columns = {role: table.column(position) for position, role in enumerate(roles) if role != "_"}
    columns = {role: cells for role, cells in columns.items() if any(cell != NO_ATTACK for cell in cells)}
    if header is None and roles == ["name", "key", "score"] and _names_are_sources(columns):
        columns["attack"] = columns.pop("name")
    return table, columns


def _completed_by_layout(table: Table, roles: list[str]) -> list[str]:
    """A comment is worded freely. Where it agrees with a known layout, that explains the columns which it does not."""
    layout = best_layout(table.rows[:SAMPLE_ROWS])[1]
    if not layout or any(role not in ("_", usual) for role, usual in zip(roles, layout, strict=True)):
        return roles
    return [
        usual if role == "_" and usual not in SCORE_ROLES + KEY_ROLES and not holds_measurements(table, at) else role
        for at, (role, usual) in enumerate(zip(roles, layout, strict=True))
    ]


def _names_are_sources(columns: dict[str, list[str]]) -> bool:
    """The organisers' ASV scores start with the attack, or `bonafide`, where other files have the utterance."""
    return any(name.lower() in (NO_ATTACK, "bonafide") for name in set(columns.get("name", ())))
