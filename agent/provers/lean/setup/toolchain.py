"""Finds the Lean that a folder uses, and runs its programs."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

import anyio

from agent import launcher
from agent.errors import Unavailable
from agent.provers.interface import Announce
from agent.provers.lean.setup.install import install, installations
from agent.source import Source

ASK_SECONDS = 300
"""For a question to Lean, Lake or elan. Lake may first compile a lakefile, or hash Mathlib."""
BUILD_SECONDS = 1800
"""For a build or a download."""
_CHANNELS = ("stable", "beta", "nightly")


@dataclass(frozen=True)
class Toolchain:
    root: Path
    version: str
    commit: str

    @property
    def lean(self) -> Path:
        return self.root / "bin" / "lean"

    @property
    def lake(self) -> Path:
        return self.root / "bin" / "lake"

    @property
    def leanchecker(self) -> Path | None:
        """Only recent releases have it."""
        program = self.root / "bin" / "leanchecker"
        return program if program.exists() else None

    @property
    def library(self) -> Path:
        return self.root / "lib" / "lean"

    @property
    def environment(self) -> dict[str, str]:
        """For the REPL, which needs Lean's shared library, and for the solvers that Lean runs."""

        def before(name: str, folder: Path) -> str:
            return os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))

        return {
            # conda-forge's Lean spends a quarter of its time in glibc's allocator.
            "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.tcache_count=1000"),
            "PATH": before("PATH", self.root / "bin"),
            "LD_LIBRARY_PATH": before("LD_LIBRARY_PATH", self.library),
            "DYLD_LIBRARY_PATH": before("DYLD_LIBRARY_PATH", self.library),
            # No downloads of builds. An older Lake ignores this, but refuses `--no-cache`.
            "LAKE_NO_CACHE": "1",
        }


@dataclass(frozen=True)
class Pin:
    """A `lean-toolchain` file, and the toolchain that it names."""

    file: Path
    name: str


async def run(
    command: launcher.Command,
    cwd: Path | None,
    env: Mapping[str, str] | None = None,
    limit: float | None = None,
) -> CompletedProcess[str]:
    """`launcher.run`, with a limit."""
    with anyio.move_on_after(limit := limit or ASK_SECONDS):
        return await launcher.run(command, cwd=cwd, env=env)
    shown = " ".join([Path(command[0]).name, *map(str, command[1:3])])
    raise Unavailable(
        f"`{shown}` did not end within {limit:g} s. Run it in {cwd or Path.cwd()} to see why."
    )


def nearest(folder: Path, *names: str) -> Path | None:
    """The first file of one of these names in a folder or above it."""
    files = (place / name for place in (folder, *folder.parents) for name in names)
    return next((file for file in files if file.is_file()), None)


def pin_of(folder: Path | None) -> Pin | None:
    file = nearest(folder, "lean-toolchain") if folder else None
    words = Source.read(file).text.split() if file else []
    return Pin(file.resolve(), words[0]) if file and words else None


def find_lean() -> Path | None:
    """The `lean` of a file that asks for no release."""
    return next(iter(_candidates()), None)


async def toolchain_in(folder: Path | None, announce: Announce) -> Toolchain:
    """The release that the folder's `lean-toolchain` names, or else another, which is announced."""
    candidates = _candidates()
    if not (pin := pin_of(folder)):
        return await _unpinned(candidates or [await install(announce)], folder)
    assert folder is not None
    wanted = pin.name
    proxy = next(filter(_is_elans, candidates), None)
    if proxy and await _elan_has(proxy, wanted, folder):
        return await _identify(proxy, folder)
    for lean in candidates:
        if not _is_elans(lean) and _is(found := await _identify(lean, folder), wanted):
            return found
    asks = f"{pin.file} asks for {wanted}"
    command = f"`elan toolchain install {wanted}`"
    if proxy:
        announce(f"{asks}, which elan has to download first")
        try:
            return await _identify(proxy, folder, BUILD_SECONDS)
        except Unavailable as error:
            said = str(error).splitlines()[0]
            raise Unavailable(
                f"{asks}, which is not installed. {said}\nRun {command}, or point"
                " PROOF_AGENT_LEAN at a `lean` to use in its place."
            ) from error
    found = await _identify(candidates[0] if candidates else await install(announce), folder)
    if not _is(found, wanted):
        remedy = (
            "PROOF_AGENT_LEAN names it: unset that"
            if os.environ.get("PROOF_AGENT_LEAN")
            else f"Install elan (https://github.com/leanprover/elan) and run {command}"
        )
        announce(f"{asks}, but Lean {found.version} is used. {remedy} to use the project's own.")
    return found


def _candidates() -> list[Path]:
    """The one that PROOF_AGENT_LEAN names, or else those on PATH, of elan, and of `setup lean`."""
    if chosen := os.environ.get("PROOF_AGENT_LEAN"):
        if not (found := shutil.which(chosen)):
            raise Unavailable(f"PROOF_AGENT_LEAN is {chosen}, which is no program. Name `lean`.")
        return [Path(found).absolute()]
    home = Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan")
    beside_elan = Path(shutil.which("elan") or home / "bin" / "elan").with_name("lean")
    programs = [shutil.which(str(lean)) for lean in ("lean", beside_elan, home / "bin" / "lean")]
    return [*dict.fromkeys([*(Path(p).absolute() for p in programs if p), *installations()])]


def _is_elans(lean: Path) -> bool:
    """elan's `lean` stands beside it, and hands over to the release that the folder names."""
    return lean.with_name("elan").exists()


async def _unpinned(candidates: list[Path], folder: Path | None) -> Toolchain:
    """elan has no `lean` to hand over to until it is given a default."""
    try:
        return await _identify(candidates[0], folder)
    except Unavailable:
        if not _is_elans(candidates[0]) or len(candidates) == 1:
            raise
    return await _unpinned(candidates[1:], folder)


async def _elan_has(proxy: Path, wanted: str, folder: Path) -> bool:
    """Or has been told to use another there, as the user's own build then does."""

    async def listed(what: str) -> list[str]:
        return (await run([proxy.with_name("elan"), what, "list"], folder)).stdout.splitlines()

    names = [_release(word) for line in await listed("toolchain") for word in line.split()[:1]]
    if _release(wanted) in (*names, *_CHANNELS) or os.environ.get("ELAN_TOOLCHAIN"):
        return True
    overridden = [Path(line.rpartition("\t")[0].strip()) for line in await listed("override")]
    return any(folder.resolve().is_relative_to(place) for place in overridden)


def _release(name: str) -> str:
    """`4.9.0` for `leanprover/lean4:v4.9.0`."""
    return name.rpartition(":")[2].removeprefix("v")


def _is(toolchain: Toolchain, name: str) -> bool:
    """A nightly's version ends with its name."""
    release = _release(name)
    return toolchain.version == release or toolchain.version.endswith(f"-{release}")


async def _identify(lean: Path, folder: Path | None, limit: float | None = None) -> Toolchain:
    """Asks `lean` itself, from that folder, so that elan applies its `lean-toolchain`."""
    answer = await run([lean, "--print-prefix"], folder, limit=limit)
    said = (answer.stdout.strip().splitlines() or [""])[-1]
    if not answer.returncode:
        answer = await run([lean, "--version"], folder)
        if match := re.search(r"\(version ([^\s,)]+)(?:.*commit (\w+))?", answer.stdout):
            return Toolchain(Path(said), match[1], match[2] or "")
    raise Unavailable(
        f"{lean} does not run: {' '.join(answer.stdout.split())[:500]}\n"
        "Mend it, or point PROOF_AGENT_LEAN at another."
    )
