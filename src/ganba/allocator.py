"""How a process gets its memory."""

import ctypes
import platform


def reuse_freed_memory() -> None:
    """Make glibc keep large freed blocks. Otherwise each step or clip faults its arrays in afresh.

    It changes the whole process, so programs call it and libraries do not.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 1 << 30)
