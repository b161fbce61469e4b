"""The corpora that bring their own spoofs and trials, by their `corpus.source`."""

from collections.abc import Callable
from pathlib import Path

from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.listing import Listing

# From a folder and a scenario.
READERS: dict[str, Callable[[Path, str], Listing]] = {
    "asvspoof2019": read_asvspoof,
}
