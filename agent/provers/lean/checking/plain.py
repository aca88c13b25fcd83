"""Plain `lean` on a copy of a file, run as the project's build runs it."""

import os
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import anyio
from pydantic import BaseModel, ValidationError

from agent import launcher
from agent.provers.lean.process.replies import Problem
from agent.provers.lean.process.sandbox import sandbox_prefix
from agent.provers.lean.process.server.messages import Diagnostic, Severity
from agent.provers.lean.setup.project import Context, Imports
from agent.source import Source

COMPILED = "ProofAgentChecked"
"""What the compiled file is called. Under its own name it would hide the rest of its library."""

_READS_FILES = re.compile(r"include_\w|bv_check|fileName|FileName")
"""What names a file by its path from the source."""
_USES_THE_SYSTEM = re.compile(r"\b(?:FS|Process|FilePath|getEnv|currentDir|getRandomBytes)\b")
_STRICT = re.compile(r"warningAsError|(?<!\S)(?:-E|--error)")
_HOLE = re.compile(r"declaration uses .sorry.")
_LINTER = re.compile(r"linter can be disabled with|\[linter\.[\w.]+\]\s*\Z")
_SYNTAX = re.compile(
    r"unexpected (?:token|identifier|end of input|doc string)|unknown tactic|unterminated "
    r"|expected (?:['‘`]|token|command|term\b|identifier|no space|line ?break|\w+ or )"
    r"|invalid escape|missing end of character|tabs are not|isolated carriage"
)


@dataclass(frozen=True)
class Message:
    offset: int
    is_error: bool
    text: str

    @classmethod
    def of(cls, said: Diagnostic) -> "Message":
        return cls(said.span[0], said.severity is Severity.ERROR, said.message.strip())

    @property
    def of_a_hole(self) -> bool:
        """`warningAsError` makes an error of it."""
        return bool(_HOLE.match(self.text))

    @property
    def of_a_linter(self) -> bool:
        return bool(_LINTER.search(self.text))

    @property
    def problem(self) -> Problem:
        syntactic = bool(_SYNTAX.match(self.text))
        return Problem(offset=self.offset, message=self.text, syntactic=syntactic)


@dataclass(frozen=True)
class Run:
    messages: tuple[Message, ...] = ()
    """The file can print anything, so a message may fail it but never pass it."""
    compiled: Path | None = None
    """The folder of the compiled file, if Lean has accepted the text."""
    failure: str | None = None
    """Why Lean gave no verdict."""

    @classmethod
    def late(cls, limit: float) -> "Run":
        return cls(failure=f"plain `lean` does not end within {limit:.0f} s")

    @property
    def errors(self) -> list[Message]:
        return [message for message in self.messages if message.is_error]


class _Position(BaseModel):
    line: int
    column: int


class _Printed(BaseModel):
    pos: _Position
    severity: str
    data: str


class PlainLean:
    """For the versions of one file. Each is run once."""

    def __init__(self, context: Context, path: Path, scratch: Path, *, sandboxed: bool) -> None:
        self.context = context
        self._path = Path(os.path.normpath(path.absolute()))
        self._scratch = scratch
        self._sandboxed = sandboxed
        self._runs: dict[str, Run] = {}

    async def run(self, source: Source, limit: float) -> Run:
        text = source.saved.removeprefix("\ufeff")
        with anyio.move_on_after(limit):
            if text not in self._runs:
                folder = Path(tempfile.mkdtemp(dir=self._scratch))
                (folder / "compiled").mkdir()
                command = self._command(
                    folder, text, "-o", folder / "compiled" / f"{COMPILED}.olean"
                )
                run = await self._compiled(command, folder, source)
                # A process that dies is run once more.
                self._runs[text] = (
                    await self._compiled(command, folder, source) if run.failure else run
                )
            return self._runs[text]
        return Run.late(limit)

    async def run_in(self, folder: Path, source: Source, *flags: str) -> Run:
        """Once, with no limit and no compiled file. It may write in `folder`, which is empty."""
        command = self._command(folder, source.saved.removeprefix("\ufeff"), *flags)
        return await self._compiled(command, folder, source)

    async def launch(
        self, command: launcher.Command, folder: Path, *paths: Path
    ) -> tuple[int, str]:
        """Its status and output. It may write in `folder`, and finds modules in `paths` too."""
        imports = self.context.imports
        env = {**environment(imports, *paths), "TMPDIR": str(folder)}
        confined = [*sandbox_prefix(folder, self._sandboxed), *command]
        result = await launcher.run(confined, cwd=imports.root, env=env)
        return result.returncode, result.stdout

    def _command(self, folder: Path, text: str, *flags: str | Path) -> launcher.Command:
        depth = len(self.context.module.split(".")) if self.context.module else 1
        # Generated names depend on the module's name, which is `_stdin` outside a build.
        path = self._path if self.context.module else self._path.with_name("_stdin.lean")
        copy = _mirrored(path, folder / "source", linked=bool(_READS_FILES.search(text)))
        copy.write_bytes(text.encode())
        root = copy.parents[min(depth, len(self._path.parents)) - 1]
        return [*self.context.command(folder), "--json", "-R", root, *flags, copy]

    async def _compiled(self, command: launcher.Command, folder: Path, source: Source) -> Run:
        status, output = await self.launch(command, folder)
        messages, other = read_messages(output, source)
        if not status and parts(folder / "compiled"):
            return Run(tuple(messages), folder / "compiled")
        has_errors = any(message.is_error for message in messages)
        if (status == 1 and has_errors) or not (status or "-o" in command):
            return Run(tuple(messages))
        words = "\n".join(other).strip()[-300:] or "no message"
        return Run(failure=f"plain `lean` ends early, with status {status} and {words}")


def is_strict(context: Context, text: str) -> bool:
    """Whether a warning may fail the build."""
    return bool(_STRICT.search(" ".join([*context.arguments, text])))


@lru_cache(4)
def reads_its_surroundings(text: str) -> bool:
    """Whether the same text may get another verdict at another time, or in another place."""
    return bool(_READS_FILES.search(text) or _USES_THE_SYSTEM.search(text))


def read_messages(output: str, source: Source) -> tuple[list[Message], list[str]]:
    """From `lean --json`: its messages, and its other lines."""
    messages, other = [], []
    for line in output.split("\n"):
        try:
            said = _Printed.model_validate_json(line)
        except ValidationError:
            other.append(line)
            continue
        offset = source.offset_at(said.pos.line, said.pos.column)
        messages.append(Message(offset, said.severity == "error", said.data.strip()))
    return messages, other


def environment(imports: Imports, *paths: Path) -> dict[str, str]:
    """The project's, with further folders of modules."""
    searched = filter(None, [*map(str, paths), imports.environment.get("LEAN_PATH")])
    root = str(imports.toolchain.root)
    return {**imports.environment, "LEAN_PATH": os.pathsep.join(searched), "LEAN_SYSROOT": root}


def parts(folder: Path) -> list[Path]:
    """A `module` is compiled into several files, which have to be read in this order."""
    files = (folder / f"{COMPILED}.olean{part}" for part in ("", ".server", ".private"))
    return [file for file in files if file.is_file()]


def _mirrored(path: Path, mirror: Path, *, linked: bool) -> Path:
    """A place for a copy at the same path. If `linked`, all that is around the file is there."""
    for folder, below in zip(path.parents[::-1], path.parts[1:], strict=True):
        mirror.mkdir()
        with suppress(OSError):
            for entry in folder.iterdir() if linked else ():
                if entry.name != below:
                    (mirror / entry.name).symlink_to(entry)
        mirror /= below
    return mirror


@asynccontextmanager
async def open_plain(context: Context, path: Path, *, sandboxed: bool) -> AsyncIterator[PlainLean]:
    with tempfile.TemporaryDirectory(prefix="agent-lean-") as scratch:
        yield PlainLean(context, path, Path(scratch), sandboxed=sandboxed)
