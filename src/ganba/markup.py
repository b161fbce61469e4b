"""Plain text that stays plain in Markdown."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
