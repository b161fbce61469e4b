"""Which column holds what, in a file with a header."""

import re

from ganba.metrics.cells import NO_ATTACK, Key, as_key, as_number, plain
from ganba.metrics.choices import SAMPLE_ROWS, Choice, holds_labels, holds_numbers, labels_disagree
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
    "key": "key label cmlabel cmkey padlabel class truth groundtruth trialtype "
    "truelabel trueclass truekey ytrue gt gtlabel groundtruthlabel actual actuallabel actualclass",
    "asv_key": "asvlabel asvkey",
    "sasv_key": "sasvlabel sasvkey",
    "score": "score scores llr",
    "cm_score": "cmscore padscore cm pad",
    "asv_score": "asvscore asv",
    "sasv_score": "sasvscore sasv",
}
# These also head other things, so they yield to a more specific heading.
_VAGUE_HEADINGS = ("id", "name", "trial", "path", "system", "source", "class")
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
# Whatever they hold, columns with such headings are a system's output and not the truth.
_PREDICTION = re.compile(
    r"^(?!.*(true|truth|actual|expected|correct|gold|ref))"
    r".*(pred|decision|decided|verdict|hyp|guess|estimat|output|result|detect|yhat)"
)
# Under such headings, 0 and 1 could be the truth.
_TRUTH = re.compile(r"label|class|tru(e|th)|actual|spoof|fake|bona|genuine|real|target|^(y|gt|ref|key)$")


def from_header(table: Table, score: Choice, label: Choice) -> Table | None:
    """The table from the first row that heads a score or a label, unless data comes before. Above it is a title."""
    for index, row in enumerate(table.rows[:SAMPLE_ROWS]):
        if _is_header(row, score, label):
            return table.after(index - 1)
        if len(row) > 1 and (as_number(row[-1]) is not None or any(as_key(cell) is not None for cell in row)):
            break
    return None


def from_commented_header(table: Table, score: Choice, label: Choice) -> Table | None:
    """The table below a comment that heads its columns. Prose is told from a header by what stands below its words."""
    for headed in table.with_comment_as_header():
        if _is_header(headed.rows[0], score, label) and _describes(headed.rows[0], table):
            return headed
    return None


def roles_by_heading(headed: Table, score: Choice, label: Choice) -> list[str]:
    """The role of each column of a table whose first row is its header; `_` where it has none."""
    headings, body = headed.rows[0], headed.after(0)
    body.require_width(len(headings))
    roles = ["_"] * len(headings)
    repeats: list[tuple[int, int]] = []
    for position in sorted(range(len(headings)), key=lambda position: plain(headings[position]) in _VAGUE_HEADINGS):
        role = _role(headings[position])
        if role == "_" or role not in roles:
            roles[position] = role
        elif plain(headings[position]) not in _VAGUE_HEADINGS:
            repeats.append((roles.index(role), position))
    differing = [(first, second) for first, second in repeats if body.column(first) != body.column(second)]

    for what, choice, family, rivals in (
        ("score", score, SCORE_ROLES, _rival_scores(body, roles)),
        ("label", label, KEY_ROLES, _rival_labels(body, headings, roles)),
    ):
        chosen = choice.position(headed, headings, len(headings))
        rivals = [pair for pair in differing if _role(headings[pair[0]]) in family] + rivals
        if chosen is None and rivals and choice.needed:
            raise choice.doubt(headed, what, [repr(headings[at]) for at in sorted(rivals[0])])
        if chosen is not None or rivals:
            roles = ["_" if role in family else role for role in roles]
        if chosen is not None:
            own = _role(headings[chosen])
            roles[chosen] = own if own in family else "key" if what == "label" else "score"
    for first, second in differing:
        if roles[first] not in ("_", *SCORE_ROLES, *KEY_ROLES) and roles[second] == "_":
            both = f"{headings[first]!r} and {headings[second]!r}"
            raise headed.error(0, f"the columns {both} mean the same. Rename or remove one.")
    return roles


def _role(heading: str) -> str:
    return _ROLES.get(plain(heading), "_")


def _is_header(row: Row, score: Choice, label: Choice) -> bool:
    if len(row) < 2 or as_number(row[-1]) is not None:
        return False
    if score.names_one_of(row) or label.names_one_of(row):
        return True
    roles = set(map(_role, row)) - {"_"}
    return len(roles) > 1 and not roles.isdisjoint(SCORE_ROLES + KEY_ROLES) and all(as_key(c) is None for c in row)


def _describes(headings: Row, body: Table) -> bool:
    """Whether labels stand below a label's heading, or else numbers below every heading of a score or a label."""
    roles = {at: _role(heading) for at, heading in enumerate(headings)}
    if any(role in KEY_ROLES and holds_labels(body, at) for at, role in roles.items()):
        return True
    sample = [row for row in body.rows[:SAMPLE_ROWS] if len(row) == len(headings)]
    return all(
        any(row[at] == NO_ATTACK or as_number(row[at]) is not None for row in sample)
        for at, role in roles.items()
        if role in SCORE_ROLES + KEY_ROLES and plain(headings[at]) not in _VAGUE_HEADINGS
    )


def _rival_scores(body: Table, roles: list[str]) -> list[tuple[int, int]]:
    """A plain `score` stands for the SASV score of speaker trials, and for the countermeasure's of others."""
    if "score" not in roles or {"cm_score", "sasv_score"}.isdisjoint(roles):
        return []
    labels = {as_key(cell) for at, role in enumerate(roles) if role in KEY_ROLES for cell in set(body.column(at))}
    speaker_trials = "asv_score" in roles or "sasv_key" in roles or Key.NONTARGET in labels
    meant = "sasv_score" if speaker_trials or "cm_score" not in roles else "cm_score"
    if meant not in roles or not holds_numbers(body, roles.index(meant)):
        return []
    pair = roles.index("score"), roles.index(meant)
    return [pair] if body.column(pair[0]) != body.column(pair[1]) else []


def _rival_labels(body: Table, headings: Row, roles: list[str]) -> list[tuple[int, int]]:
    """Columns without a role that hold other labels than the label column does."""
    label = next((roles.index(role) for role in KEY_ROLES if role in roles), None)
    return [
        (label, at)
        for at, heading in enumerate(map(plain, headings))
        if label is not None and roles[at] == "_" and not _PREDICTION.search(heading)
        if labels_disagree(body, label, at, flags=bool(_TRUTH.search(heading)))
    ]
