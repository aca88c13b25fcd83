"""Swaps two files in one step. Python has no call for that."""

import ctypes
import os
from pathlib import Path

_HERE = -100  # AT_FDCWD
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def exchange(first: Path, second: Path) -> bool:
    """False if it has done nothing, as where the system or the file system cannot."""
    library, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(library, "renameat2"):
        return not library.renameat2(_HERE, one, _HERE, other, _SWAP)
    return hasattr(library, "renamex_np") and not library.renamex_np(one, other, _SWAP)
