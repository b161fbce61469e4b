"""Failures that the command line reports in one message, without a traceback."""

# The system's words, SQLite's and NumPy's. Libraries and worker processes wrap these errors, and keep only the text.
_FULL_DISK = ("No space left on device", "Disk quota exceeded", "database or disk is full", " requested and ")


class GanbaError(Exception):
    """A failure whose message names the cause."""

    exit_status = 1


class InputError(GanbaError):
    """Something the user gave is wrong. The message names it, and the fix."""

    exit_status = 2


class TooLongError(InputError):
    """Audio that is longer than its reader was told to take."""


def is_disk_full(error: BaseException | None) -> bool:
    if error is None:
        return False
    return any(words in str(error) for words in _FULL_DISK) or is_disk_full(error.__cause__ or error.__context__)
