"""Failures that the command line reports in one message, without a traceback."""


class GanbaError(Exception):
    """A failure whose message names the cause."""

    exit_status = 1


class InputError(GanbaError):
    """Something the user gave is wrong. The message names it, and the fix."""

    exit_status = 2
