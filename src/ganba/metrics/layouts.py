"""Which column of a score file or a protocol holds what: by its heading, or else by the challenges' layouts."""

from collections import Counter
from collections.abc import Sequence

from ganba.metrics.cells import NO_ATTACK, as_key, as_number, plain
from ganba.tables import Row, Table

SCORE_ROLES = ("score", "cm_score", "asv_score", "sasv_score")
KEY_ROLES = ("sasv_key", "asv_key", "key")

# Headings as `plain` leaves them.
_HEADINGS = {
    "name": "filename file utterance utt uttid utteranceid trial trialid name id path audio flacfilename fileid",
    "speaker": "spk speaker speakerid spkid",
    "environment": "environment env environmentid",
    "attack": "attack attackid attacklabel attacktype system systemid source",
    "subset": "subset phase",
    "key": "key label cmlabel cmkey padlabel class truth groundtruth trialtype",
    "asv_key": "asvlabel asvkey",
    "sasv_key": "sasvlabel sasvkey",
    "score": "score scores llr",
    "cm_score": "cmscore padscore cm pad",
    "asv_score": "asvscore asv",
    "sasv_score": "sasvscore sasv",
}
# These also head other things, so they yield to a more specific heading.
_VAGUE_HEADINGS = ("id", "name", "trial", "path", "system", "source", "class")

# Files without a header; `_` is a column that no metric needs. Among equally good fits, the first wins.
_LAYOUTS = (
    "name score",
    "name key",
    "key score",
    "score key",
    "name key score",
    "name score key",
    "speaker name score",
    "speaker name key",
    "name attack key score",  # 2019 scores
    "speaker name attack key",  # 2019 ASV trials
    "speaker name score key",  # a-DCF scores
    "speaker name environment attack key",  # 2019 protocols
    "speaker name attack key score",  # SASV 2022 scores
    "speaker name environment attack key score",  # 2019 baselines' scores
    "speaker name _ _ attack key _ subset",  # 2021 LA keys
    "speaker name _ _ _ _ _ attack key _",  # ASVspoof 5 protocols
    "speaker name environment _ _ _ _ _ _ key _ subset",  # 2021 PA keys
    "speaker name _ _ attack key _ subset _ _ _ _ _",  # 2021 DF keys
)
_SAMPLE_ROWS = 50


def find_columns(table: Table) -> tuple[Table, dict[str, list[str]]]:
    """The table without its header, and its columns by role. A column of dashes counts as absent."""
    header = _find_header(table)
    if header is not None:
        roles = _roles_by_heading(table, header)
        table = table.after(header)
    else:
        table, roles = _match_layout(table)
    table.require_width(len(roles))
    columns = {role: table.column(position) for position, role in enumerate(roles) if role != "_"}
    columns = {role: cells for role, cells in columns.items() if any(cell != NO_ATTACK for cell in cells)}
    if header is None and roles == ["name", "key", "score"] and _names_are_sources(columns):
        columns["attack"] = columns.pop("name")
    return table, columns


def _names_are_sources(columns: dict[str, list[str]]) -> bool:
    """The organisers' ASV scores start with the attack, or `bonafide`, where other files have the utterance."""
    return any(name.lower() in (NO_ATTACK, "bonafide") for name in set(columns.get("name", ())))


def _role(heading: str) -> str:
    return next((role for role, headings in _HEADINGS.items() if plain(heading) in headings.split()), "_")


def _find_header(table: Table) -> int | None:
    """The first row that heads a score or a label, unless data comes before it. Anything above it is a title."""
    for index, row in enumerate(table.rows[:_SAMPLE_ROWS]):
        if len(row) > 1 and any(as_key(cell) is not None for cell in row):
            return None
        roles = set(map(_role, row)) - {"_"}
        if as_number(row[-1]) is None and roles.intersection(SCORE_ROLES + KEY_ROLES) and len(roles) > 1:
            return index
        if len(row) > 1 and as_number(row[-1]) is not None:
            return None
    return None


def _roles_by_heading(table: Table, header: int) -> list[str]:
    headings = table.rows[header]
    roles = ["_"] * len(headings)
    for position in sorted(range(len(headings)), key=lambda position: plain(headings[position]) in _VAGUE_HEADINGS):
        role = _role(headings[position])
        if role == "_" or role not in roles:
            roles[position] = role
        elif plain(headings[position]) not in _VAGUE_HEADINGS:
            both = f"{headings[roles.index(role)]!r} and {headings[position]!r}"
            raise table.error(header, f"the columns {both} mean the same. Rename or remove one.")
    return roles


def _match_layout(table: Table) -> tuple[Table, list[str]]:
    sample = table.rows[:_SAMPLE_ROWS]
    fit, roles = _best_layout(sample)
    # `paste protocol scores` mixes spaces with tabs, and leaves the label inside a cell.
    words = [tuple(" ".join(row).split()) for row in sample]
    if words != list(sample):
        word_fit, word_roles = _best_layout(words)
        if word_fit > fit or (word_fit == fit and "key" in word_roles and "key" not in roles):
            table, fit, roles = table.split_on_spaces(), word_fit, word_roles
    if not roles:
        raise table.error(
            0,
            f"{' | '.join(table.rows[0])[:200]!r} fits no known layout. Give the file a header that names its "
            "columns, such as filename, label, attack and score.",
        )
    return table, roles


def _best_layout(sample: Sequence[Row]) -> tuple[float, list[str]]:
    """The layout of the usual width whose labels and scores fit best, and the share of them that do."""
    width = Counter(map(len, sample)).most_common(1)[0][0]
    rows = [row for row in sample if len(row) == width]
    parsers = {"key": as_key, "score": as_number}
    best: tuple[float, int, list[str]] = (0.0, 0, [])
    for roles in (layout.split() for layout in _LAYOUTS if len(layout.split()) == width):
        fits = [parsers[role](row[at]) is not None for row in rows for at, role in enumerate(roles) if role in parsers]
        # Counting, not averaging, prefers the layout that explains more columns and survives a few bad cells.
        if sum(fits) > best[1]:
            best = (sum(fits) / len(fits) * len(rows) / len(sample), sum(fits), roles)
    return best[0], best[2]
