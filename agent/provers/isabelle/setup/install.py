"""Installs the official bundle into the user's data folder."""

import hashlib
import platform
import shutil
import tarfile
import tempfile
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from anyio import from_thread, to_thread
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from agent.errors import Unavailable
from agent.provers.interface import Announce
from agent.provers.isabelle.setup.installation import BUNDLES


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
    except (OSError, HTTPException, tarfile.TarError) as error:
        message = f"Cannot install {bundle.url}: {error}. Run it again to go on where it stopped."
        raise Unavailable(message) from error
    archive.unlink()
    return program


def _download(url: str, archive: Path) -> None:
    have = archive.stat().st_size if archive.exists() else 0
    try:
        response = urlopen(Request(url, headers={"Range": f"bytes={have}-"}), timeout=60)
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        raise
    have = have if response.status == HTTPStatus.PARTIAL_CONTENT else 0
    bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    with response, archive.open("ab" if have else "wb") as file, bar:
        task = bar.add_task(
            "Isabelle", completed=have, total=response.length and have + response.length
        )
        while chunk := response.read(2**20):
            from_thread.check_cancelled()
            bar.advance(task, file.write(chunk))
        if response.length:
            raise ConnectionError("the download broke off")
