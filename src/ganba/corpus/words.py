"""What people write, in a cell or as a folder's name, for a label, a split or nothing."""

from ganba.metrics.cells import Key, as_key, plain

_LABELS = {"fakes": False, "spoofs": False, "deepfake": False, "deepfakes": False}
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["eval", "evaluation", "test", "testing"], "eval"),
}
_UNKNOWN = ("", "-", "?", "unknown", "na", "n/a", "#n/a", "nan", "none", "null")


def as_bonafide(word: str) -> bool | None:
    """None if the word is no label."""
    key = as_key(word)
    return key == Key.BONAFIDE if key in (Key.BONAFIDE, Key.SPOOF) else _LABELS.get(plain(word))


def as_split(word: str) -> str:
    """Empty if the word names no split."""
    return _SPLITS.get(plain(word), "")


def known(word: str) -> str:
    """Empty if the word only stands in for a missing value."""
    return "" if word.lower() in _UNKNOWN else word
