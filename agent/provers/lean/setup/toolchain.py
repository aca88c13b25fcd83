"""Finds the Lean that a folder uses, and builds our REPL for it, once."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import AsyncFileLock

from agent import launcher
from agent.errors import Unavailable
from agent.provers.interface import Announce, digest
from agent.provers.lean.setup.install import VERSION, install, installed

_SOURCES = Path(__file__).parent.with_name("repl")


@dataclass(frozen=True)
class Toolchain:
    root: Path
    version: str
    commit: str

    @property
    def lake(self) -> Path:
        return self.root / "bin" / "lake"

    @property
    def environment(self) -> dict[str, str]:
        """For the REPL, which needs Lean's shared library, and for the solvers that Lean runs."""

        def before(name: str, folder: Path) -> str:
            return os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))

        libraries = self.root / "lib" / "lean"
        return {
            # conda-forge's Lean spends a quarter of its time in glibc's allocator.
            "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.tcache_count=1000"),
            "PATH": before("PATH", self.root / "bin"),
            "LD_LIBRARY_PATH": before("LD_LIBRARY_PATH", libraries),
            "DYLD_LIBRARY_PATH": before("DYLD_LIBRARY_PATH", libraries),
        }


def find_lean() -> Path | None:
    """The one that PROOF_AGENT_LEAN names, else the one on PATH, else the one that we installed."""
    if chosen := os.environ.get("PROOF_AGENT_LEAN"):
        if not (found := shutil.which(chosen)):
            raise Unavailable(f"PROOF_AGENT_LEAN is {chosen}, which is no program. Name `lean`.")
        return Path(found).absolute()
    return Path(found).absolute() if (found := shutil.which("lean")) else installed()


async def toolchain_in(folder: Path | None, announce: Announce) -> Toolchain:
    """Asks `lean` itself, from that folder, so that elan applies its `lean-toolchain`."""
    lean = find_lean() or await install(announce)
    root = await launcher.run([lean, "--print-prefix"], cwd=folder)
    about = await launcher.run([lean, "--version"], cwd=folder)
    match = re.search(r"version ([^\s,]+)(?:.*commit (\w+))?", about.stdout)
    if root.returncode or not match:
        raise Unavailable(
            f"{lean} does not run: {root.stdout.strip()}\n"
            "Mend it, or point PROOF_AGENT_LEAN at another."
        )
    return Toolchain(Path(root.stdout.strip().splitlines()[-1]), match[1], match[2] or "")


async def built_repl(toolchain: Toolchain, announce: Announce) -> Path:
    """A folder with the REPL where lean-interact expects it."""
    sources = [*sorted(_SOURCES.rglob("*.lean")), _SOURCES / "lakefile.toml"]
    key = digest(str(toolchain.root), toolchain.commit, *(s.read_text("utf-8") for s in sources))
    folder = platformdirs.user_cache_path("proof-agent") / f"repl-{toolchain.version}-{key[:12]}"
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        announce(f"Building the REPL for Lean {toolchain.version}, once (about a minute)")
        async with AsyncFileLock(folder.with_name(f"{folder.name}.lock")):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    (await _build(toolchain, Path(scratch), announce)).rename(folder)
    except OSError as error:
        raise Unavailable(
            f"Cannot build the Lean REPL in {folder.parent}: {error.strerror}. Make room there, or"
            " set XDG_CACHE_HOME to a folder that can be written."
        ) from error
    return folder


async def _build(toolchain: Toolchain, scratch: Path, announce: Announce) -> Path:
    package = shutil.copytree(_SOURCES, scratch / "package", copy_function=shutil.copyfile)
    output = ""
    command = [toolchain.lake, Path("build")]
    async with launcher.launch(command, cwd=package, env=toolchain.environment) as process:
        assert process.stdout is not None
        async for chunk in process.stdout:
            output += (text := chunk.decode(errors="replace"))
            for module in re.findall(r"Built (Repl\.\w+|Main)(?![\w:])", text):
                announce(f"  built {module}")
        failed = await process.wait()
    if failed:
        errors = [line for line in output.splitlines() if line.startswith("error")]
        raise Unavailable(
            f"The REPL does not compile on Lean {toolchain.version}: "
            f"{(errors or [output.strip()])[0]}\nIt is written for Lean {VERSION}. In a project,"
            f" run `elan override set leanprover/lean4:v{VERSION}`; for a single file, run"
            " `python -m agent setup lean` and point PROOF_AGENT_LEAN at the result."
        )
    result = scratch / "result"
    binary = Path(".lake", "build", "bin", "repl")
    (result / binary).parent.mkdir(parents=True)
    (package / binary).rename(result / binary)
    (result / "lean-toolchain").write_text(f"leanprover/lean4:v{toolchain.version}\n")
    return result
