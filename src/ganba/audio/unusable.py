"""Why a file cannot be decoded."""

CUT_SHORT = "Copy or record it again"


class UnusableError(Exception):
    """The cause and the fix, to which `decode` adds the name of the source."""


class OverLimitError(UnusableError):
    """The audio may be whole, but is too long."""
