"""The alias `production`, and the record of which versions held it.

A move is three writes: its intent in the journal, the alias, and its completion in the journal. The alias decides. A
move that was killed before writing it never happened, and one that was killed afterwards did.
"""

import getpass
import json
from dataclasses import dataclass
from datetime import UTC, datetime

from mlflow import MlflowClient
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from ganba.errors import GanbaError, InputError
from ganba.tracking.journal import Entry, Journal
from ganba.tracking.store import MODEL_NAME, PRODUCTION

FORMAT_VERSION = 1
JOURNAL = f"{MODEL_NAME}-production"
# A copy of the history for the UI. In a registry without a journal, it is all the record there is.
HISTORY_TAG = "production_history"
# An entry must fit in a parameter's 6,000 characters.
LONGEST_HISTORY = 200
LONGEST_REASON = 200


class RefusedError(GanbaError):
    """Production was not moved."""


@dataclass(frozen=True)
class Production:
    """`history` is what a rollback goes back through, oldest first. It ends with `version`, if that is set."""

    version: int | None
    history: list[int]
    journal_length: int


def read_production(client: MlflowClient) -> Production:
    # The journal first: if it grows before the alias is read, no move can be made from this reading.
    entries = _read_journal(client)
    model = registered_model(client)
    if model is None:
        return Production(None, [], len(entries))
    version = int(model.aliases[PRODUCTION]) if PRODUCTION in model.aliases else None
    if not entries:
        history = json.loads(model.tags.get(HISTORY_TAG, "[]"))
    elif entries[-1]["done"] or entries[-1]["after"][-1] == version:
        history = entries[-1]["after"]
    else:
        history = entries[-1]["before"]
    if version is not None:
        # The alias may have been moved by hand.
        history = back_to(history, version) if version in history else [*history, version]
    return Production(version, history, len(entries))


def back_to(history: list[int], version: int) -> list[int]:
    return history[: len(history) - history[::-1].index(version)]


def move_production(client: MlflowClient, start: Production, history: list[int], why: str) -> None:
    """Put the last of `history` in production, unless anyone else has moved it since `start` was read."""
    journal, now, user = Journal(client, JOURNAL), datetime.now(UTC), getpass.getuser()
    before, after = start.history[-LONGEST_HISTORY:], history[-LONGEST_HISTORY:]
    entry = {"format_version": FORMAT_VERSION, "before": before, "after": after, "why": why[:LONGEST_REASON]}
    entry |= {"user": user, "time": now.isoformat(timespec="seconds")}
    overtaken = RefusedError("Someone else moved production meanwhile. Check what is there, then run this again.")
    if read_production(client) != start or not journal.append(start.journal_length, entry | {"done": False}):
        raise overtaken
    client.set_registered_model_alias(MODEL_NAME, PRODUCTION, str(after[-1]))
    if not journal.append(start.journal_length + 1, entry | {"done": True}):
        # A later move took this one for killed, and wins. It has built on this one if it saw the alias in time.
        if _give_way(client)[start.journal_length + 1]["before"] != after:
            raise overtaken
    else:
        client.set_registered_model_tag(MODEL_NAME, HISTORY_TAG, json.dumps(after))
    client.set_model_version_tag(MODEL_NAME, str(after[-1]), f"production_{now:%Y-%m-%dT%H%M%S.%fZ}", f"{why} ({user})")


def registered_model(client: MlflowClient) -> RegisteredModel | None:
    try:
        return client.get_registered_model(MODEL_NAME)
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise InputError(f"The registry cannot be read: {error}") from error


def _give_way(client: MlflowClient) -> list[Entry]:
    """Point the alias where the newest move wants it, in case a late write of ours undid that."""
    known: list[Entry] = []
    while (entries := _read_journal(client)) != known:
        client.set_registered_model_alias(MODEL_NAME, PRODUCTION, str(entries[-1]["after"][-1]))
        known = entries
    return known


def _read_journal(client: MlflowClient) -> list[Entry]:
    entries = Journal(client, JOURNAL).read()
    if entries and entries[-1]["format_version"] > FORMAT_VERSION:
        raise InputError(f"The record of production has format {entries[-1]['format_version']}. Upgrade ganba.")
    return entries
