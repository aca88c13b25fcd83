"""A place for our copy of a user's theory, from which it finds the files that the original does."""

import re
from contextlib import suppress
from pathlib import Path

from agent.provers.interface import digest

_CLIMB = re.compile(r"(?:\.\./)+")


def mirrored(scratch: Path, file: Path, text: str) -> Path:
    """A path under `scratch` with the file's name, among links to all that lies around the file.

    Isabelle takes `..` out of a path before it follows any link. So the folders above are
    mirrored too, as far as the text climbs.
    """
    climb = max((len(found) // len("../") for found in _CLIMB.findall(text)), default=0)
    # A place of its own, where no link has this name: writing to one would change the user's file.
    place = scratch / digest(str(file), str(climb))
    for folder in reversed(file.parents[: climb + 1]):
        place /= "_"
        place.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            for entry in folder.iterdir():
                if entry != file and entry.name != "_":
                    with suppress(FileExistsError):
                        (place / entry.name).symlink_to(entry)
    return place / file.name
