"""Installs the official bundle into the user's data folder."""

import hashlib
import io
import platform
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import smart_open
from anyio import from_thread, to_thread
from backports import tarfile  # Before 3.11.4, Python's own has no filter.
from rich.console import Console
from rich.progress import DownloadColumn, Progress
from urllib3.exceptions import HTTPError

from agent.errors import Unavailable
from agent.provers.interface import Announce
from agent.provers.isabelle.setup.toolchain import BUNDLES


@dataclass(frozen=True)
class Bundle:
    name: str
    url: str
    sha256: str


LINUX = Bundle(
    "Isabelle2025-2",
    "https://isabelle.in.tum.de/website-Isabelle2025-2/dist/Isabelle2025-2_linux.tar.gz",
    "a20a507bc7c1270d8be96a9f3fbec06345387789d2dc2c4d3df6260d47bfb33c",
)


async def install(announce: Announce) -> Path:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Unavailable(
            "We know the checksum of Isabelle's bundle for x86-64 Linux only. "
            "Install it from https://isabelle.in.tum.de and put its bin folder on PATH."
        )
    return await to_thread.run_sync(install_bundle, LINUX, BUNDLES, announce)


def install_bundle(bundle: Bundle, folder: Path, announce: Announce) -> Path:
    program, archive = folder / bundle.name / "bin" / "isabelle", folder / f"{bundle.name}.part"
    if program.exists():
        return program
    try:
        folder.mkdir(parents=True, exist_ok=True)
        announce(f"Downloading {bundle.url}")
        _download(bundle.url, archive)
        with archive.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != bundle.sha256:
                archive.unlink()
                raise Unavailable(f"{bundle.url} has the wrong SHA-256, and was not installed.")
        announce("Unpacking")
        with tempfile.TemporaryDirectory(dir=folder) as unpacked, tarfile.open(archive) as tar:
            tar.extractall(unpacked, filter="data")
            shutil.move(Path(unpacked, bundle.name), folder)
    except (OSError, HTTPError, tarfile.TarError) as error:
        message = f"Cannot install {bundle.url}: {error}. Run it again to go on where it stopped."
        raise Unavailable(message) from error
    archive.unlink()
    return program


def _download(url: str, archive: Path) -> None:
    bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    remote = smart_open.open(url, "rb", compression="disable", transport_params={"timeout": 60})
    with remote, archive.open("ab") as file, bar:
        if have := file.tell():
            try:
                remote.seek(have)
            except io.UnsupportedOperation:
                file.truncate(0)  # This server cannot go on, so the next try starts again.
                raise
        task = bar.add_task("Isabelle", completed=have, total=getattr(remote, "content_length", 0))
        while chunk := remote.read(2**16):
            from_thread.check_cancelled()
            bar.advance(task, file.write(chunk))
