"""Installs conda-forge's Lean into the user's data folder."""

import sys
from pathlib import Path

import platformdirs
from filelock import AsyncFileLock

from agent.errors import Unavailable
from agent.provers.interface import Announce

VERSION = "4.33.0"


def _prefix() -> Path:
    return platformdirs.user_data_path("proof-agent") / f"lean-{VERSION}"


def installed() -> Path | None:
    """Its `lean`, unless no installation has run to its end."""
    return _prefix() / "bin" / "lean" if (_prefix() / ".complete").exists() else None


async def install(announce: Announce) -> Path:
    # It is slow to import, and most runs find Lean installed.
    import rattler

    prefix = _prefix()
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(prefix.with_name(f"{prefix.name}.lock")):
            if not installed():
                announce(f"Installing Lean {VERSION} from conda-forge into {prefix} (about 800 MB)")
                records = await rattler.solve(
                    ["conda-forge"],
                    [f"lean4 =={VERSION}"],
                    virtual_packages=rattler.VirtualPackage.detect(),
                )
                await rattler.install(records, prefix, show_progress=sys.stderr.isatty())
                (prefix / ".complete").touch()
    except Exception as error:  # rattler's errors have no common base
        raise Unavailable(
            f"Cannot install Lean into {prefix}: {error}. Check the network and the disk, then run"
            " `python -m agent setup lean`; or put your own `lean` on PATH."
        ) from error
    return prefix / "bin" / "lean"
