"""A Lake project in a working copy: its modules, and the builds that it takes over."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from agent.errors import BadInput
from agent.provers.interface import Announce
from agent.provers.lean.setup import lake, lakefile
from agent.provers.lean.setup.lakefile import Table
from agent.provers.lean.setup.modules import parts_of
from agent.provers.lean.setup.toolchain import Toolchain, nearest
from agent.provers.working_copy import WorkingCopy


@dataclass(frozen=True)
class CopiedProject:
    toolchain: Toolchain
    root: Path
    original: Path
    package: Table
    modules: Mapping[str, Path]
    """Those of its own libraries and executables."""

    @classmethod
    async def of(cls, toolchain: Toolchain, root: Path, original: Path) -> "CopiedProject":
        """The user's own build is copied, and the packages are linked: Mathlib has gigabytes."""
        ours, theirs = root / ".lake", original / ".lake"
        if not ours.exists():
            (ours / "packages").mkdir(parents=True)
            if (theirs / "build").is_dir():
                shutil.copytree(theirs / "build", ours / "build", ignore_dangling_symlinks=True)
            for folder in (theirs / "packages").glob("*/"):
                (ours / "packages" / folder.name).symlink_to(folder.resolve())
        file = nearest(root, *lakefile.NAMES)
        assert file is not None
        package = await lakefile.read_package(toolchain, file)
        owners = ((lakefile.configured(package, root, f).module, f) for f in sources_in(root))
        return cls(toolchain, root, original, package, {name: f for name, f in owners if name})

    @property
    def packages(self) -> list[Path]:
        """The folders of those that it requires."""
        manifest = self.root / "lake-manifest.json"
        try:
            entries = json.loads(manifest.read_bytes())["packages"] if manifest.is_file() else ()
        except (ValueError, KeyError) as error:
            raise BadInput(f"Cannot read {manifest}. Run `lake update`.") from error
        by_path = [
            os.path.normpath(self.root / entry["dir"]) for entry in entries if "dir" in entry
        ]
        return [*map(Path, by_path), *sorted((self.root / ".lake" / "packages").glob("*/"))]

    async def build_packages(self, imports: Iterable[str], announce: Announce) -> None:
        """What these modules need of them. One that is not built is copied, and built there."""
        packages = self.packages
        needed = sorted(
            module
            for module in {*imports} - self.modules.keys()
            if any(source_of(module, folder) for folder in packages)
        )
        if not needed or await lake.is_built(self.toolchain, self.root, needed):
            return
        announce("Building the packages that it requires. `lake build` in the project saves this")
        copy = WorkingCopy(Path(*self.root.parts[: 1 - len(self.original.parts)]))
        for folder in packages:
            if folder.is_symlink():
                linked = folder.resolve()
                folder.unlink()
                shutil.copytree(linked, folder, symlinks=True)
            elif folder.resolve() != folder and folder.is_relative_to(copy.base):
                copy.take(copy.original(folder))
        if errors := await lake.build(self.toolchain, self.root, needed):
            raise BadInput(
                f"A package that {self.original} requires does not build. Move it to a revision"
                f" for Lean {self.toolchain.version}, and run `lake update`.\n{errors}"
            )


def source_of(module: str, folder: Path) -> Path | None:
    *inner, last = parts_of(module)
    return file if (file := folder.joinpath(*inner, f"{last}.lean")).is_file() else None


def sources_in(root: Path) -> list[Path]:
    found = []
    for folder, inner, files in os.walk(root):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        found += [Path(folder, name) for name in sorted(files) if name.endswith(".lean")]
    return found
