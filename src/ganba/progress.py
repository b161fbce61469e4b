"""Progress of long work, on standard error so that it never mixes with results."""

import sys
from collections.abc import Iterable, Iterator

from tqdm import tqdm


def track[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar once they have taken more than a moment. Logs get a slower pulse than terminals."""
    interval = 0.2 if sys.stderr.isatty() else 15.0
    yield from tqdm(items, desc=description, total=total, delay=1.0, mininterval=interval, maxinterval=30.0)
