"""Installs conda-forge's newest Lean into the user's data folder."""

import re
import sys
from pathlib import Path

import platformdirs
from filelock import AsyncFileLock

from agent.errors import Unavailable
from agent.provers.interface import Announce


def _home() -> Path:
    return platformdirs.user_data_path("proof-agent")


def installations() -> list[Path]:
    """The `lean` of each installation that has run to its end, the newest release first."""
    prefixes = [marker.parent for marker in _home().glob("lean-*/.complete")]
    prefixes.sort(key=lambda prefix: [*map(int, re.findall(r"\d+", prefix.name))], reverse=True)
    return [prefix / "bin" / "lean" for prefix in prefixes]


async def install(announce: Announce) -> Path:
    # It is slow to import, and most runs find Lean installed.
    import rattler

    try:
        records = await rattler.solve(
            ["conda-forge"], ["lean4"], virtual_packages=rattler.VirtualPackage.detect()
        )
        [version] = [record.version for record in records if record.name.normalized == "lean4"]
        (prefix := _home() / f"lean-{version}").mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(prefix.with_name(f"{prefix.name}.lock")):
            if not (prefix / ".complete").exists():
                announce(f"Installing Lean {version} from conda-forge into {prefix} (about 800 MB)")
                await rattler.install(records, prefix, show_progress=sys.stderr.isatty())
                (prefix / ".complete").touch()
    except Exception as error:  # rattler's errors have no common base
        if present := installations():
            announce(f"Cannot look for or install a newer Lean: {error}")
            return present[0]
        raise Unavailable(
            f"Cannot install Lean into {_home()}: {error}. Check the network and the disk, then run"
            " `python -m agent setup lean`; or put your own `lean` on PATH."
        ) from error
    return prefix / "bin" / "lean"
