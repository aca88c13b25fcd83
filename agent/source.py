"""A user's file: read as clean text, patched without moving any other byte, written atomically."""

import os
import re
import shutil
import tempfile
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent.errors import BadInput
from agent.exchange import exchange

MAX_BYTES = 10 * 2**20
_BOM = "\ufeff"


@dataclass(frozen=True, order=True)
class Edit:
    """Replaces `Source.text[start:end]`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Source:
    path: Path
    saved: str
    """The file as it is saved, with its BOM and its own line ends."""

    @classmethod
    def of(cls, file: "Path | Source") -> "Source":
        return file if isinstance(file, Source) else cls.read(file)

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise BadInput(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Split it.")
            if b"\r" in data and b"\n" not in data:
                raise BadInput(f"{path} ends its lines with CR alone. Save it with LF or CRLF.")
            return cls(path, data.decode())
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        except UnicodeDecodeError as error:
            raise BadInput(
                f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8."
            ) from error

    @property
    def has_bom(self) -> bool:
        return self.saved.startswith(_BOM)

    @cached_property
    def text(self) -> str:
        """No BOM, and `\\n` for each line end. Every offset in the program counts into this."""
        return self.saved.removeprefix(_BOM).replace("\r\n", "\n")

    def line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    def offset_at(self, line: int, column: int) -> int:
        """Lines count from 1, and columns from 0."""
        ends = self._line_ends
        start = ends[min(line - 1, len(ends)) - 1] + 1 if line > 1 and ends else 0
        return min(start + column, len(self.text))

    def patched(self, edits: Iterable[Edit]) -> "Source":
        newline = "\r\n" if 2 * len(self._crlf_ends) > len(self._line_ends) else "\n"
        pieces, position = [], 0
        for edit in sorted(map(self._narrowed, edits)):
            pieces += [
                self.saved[position : self._saved_offset(edit.start)],
                edit.text.replace("\n", newline),
            ]
            position = self._saved_offset(edit.end)
        return Source(self.path, "".join([*pieces, self.saved[position:]]))

    def cut(self, end: int, closing: str = "") -> "Source":
        """With `closing` in place of all that follows."""
        return Source(self.path, self.saved[: self._saved_offset(end)] + closing)

    def write(self, path: Path, *, over: "Source | None" = None) -> bool:
        return write_atomically(path, self.saved, over=over.saved if over else None)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    @cached_property
    def _crlf_ends(self) -> list[int]:
        saved = self.saved.removeprefix(_BOM)
        return [match.start() - n for n, match in enumerate(re.finditer("\r\n", saved))]

    def _saved_offset(self, offset: int) -> int:
        return offset + self.has_bom + bisect_left(self._crlf_ends, offset)

    def _narrowed(self, edit: Edit) -> Edit:
        """Leave out what the edit would only write again, so that its line ends stay as saved."""
        old, new = self.text[edit.start : edit.end], edit.text
        head = len(os.path.commonprefix([old, new]))
        tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))
        return Edit(edit.start + head, edit.end - tail, new[head : len(new) - tail])


def write_atomically(path: Path, text: str, *, over: str | None = None) -> bool:
    """Readers see the old file or the new one. Its mode, owner and symbolic links are kept.

    With `over`, it writes only if the file has that text, and tells whether it has written.
    """
    real = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=real.parent, prefix=".agent-") as folder:
            fresh = Path(folder, real.name)
            with fresh.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                with suppress(PermissionError):
                    os.chown(fresh, real.stat().st_uid, real.stat().st_gid)
                shutil.copymode(real, fresh)
            if over is not None:
                return _replaced(real, over.encode(), fresh)
            fresh.replace(real)
            return True
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. It is unchanged.") from error


def _replaced(real: Path, expected: bytes, fresh: Path) -> bool:
    """An editor may save between a look and a rename. So we look again at what we took out."""
    ours = fresh.read_bytes()
    if not real.is_file() or real.read_bytes() != expected:
        return False
    if not exchange(fresh, real):
        fresh.replace(real)
        return True
    if fresh.read_bytes() == expected:
        return True
    exchange(fresh, real)
    if fresh.read_bytes() != ours:  # It has saved once more.
        exchange(fresh, real)
    return False
